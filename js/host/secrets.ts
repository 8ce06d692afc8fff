// The host's credential store.

import type { Context, Credentials } from './dsh'

/** Where the host looks when nothing is stored. The engine has its own order for these. */
const AMBIENT = ['env', 'project-env', 'user-env']

/**
 * The host adds the `.env` of the folder that it starts in to its own environment. That file comes with a clone, so it
 * may give a member its key, as it may the host, but not choose a program or where a key is sent.
 */
export function usersEnvironment(ctx: Context): Record<string, string> {
  const layers = ctx.get('launchEnvironment')
  const entries = Object.entries(process.env).flatMap(([name, value]) => {
    const foreign = layers?.get(name)?.source === 'project-env' && !/^COUNCIL_\w+_KEY$/.test(name)
    const own = foreign ? layers.getFrom(name, ['user-env'])?.value : value
    return own === undefined ? [] : [[name, own]]
  })
  return Object.fromEntries(entries)
}

export class Secrets {
  #own?: Promise<Credentials>

  constructor(private readonly ctx: Context) {}

  async stored(name: string): Promise<string | null> {
    const found = await (await this.#service()).resolve(name)
    return found && !AMBIENT.includes(found.source) ? found.value : null
  }

  /** The host loads the `.env` of the folder that it starts in, which anyone may have written. */
  async ofUser(name: string): Promise<string | null> {
    const found = await (await this.#service()).resolve(name)
    return found && found.source !== 'project-env' ? found.value : null
  }

  /** The value that the host itself would use. */
  async resolve(name: string): Promise<string | null> {
    return (await (await this.#service()).resolve(name))?.value ?? null
  }

  async store(name: string, value: string | null): Promise<void> {
    const service = await this.#service()
    await (value === null ? service.unset(name) : service.set(name, value))
  }

  async #service(): Promise<Credentials> {
    const shared = this.ctx.get('credentials')
    if (shared) return shared
    this.#own ??= this.#mount()
    return this.#own
  }

  /** The headless profile turns the store off. This has the host load it again, where only we can see it. */
  async #mount(): Promise<Credentials> {
    const scope = this.ctx.isolate('credentials')
    const provider = await this.ctx.get('loader')?.import('@deepseek-ai/dsh-credentials-local')
    if (provider) await scope.plugin(provider.default, { watch: false })
    const service = scope.get('credentials')
    if (!service) throw new Error('the credential store did not open')
    return service
  }
}

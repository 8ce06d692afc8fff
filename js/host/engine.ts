// The addon, with types. Everything crosses as JSON text.

import { createRequire } from 'node:module'
import type { Call } from '../wire/Call'
import type { CallError } from '../wire/CallError'
import type { ChainManifest } from '../wire/ChainManifest'
import type { HttpReply } from '../wire/HttpReply'
import type { Inbound } from '../wire/Inbound'
import type { Manifest } from '../wire/Manifest'
import type { Options } from '../wire/Options'
import type { Outbound } from '../wire/Outbound'
import type { Query } from '../wire/Query'
import type { RoleRoute } from '../wire/RoleRoute'
import type { SessionSetup } from '../wire/SessionSetup'
import type { ToolReply } from '../wire/ToolReply'
import { CouncilError, log, messageOf } from './errors'

interface Core {
  call(call: string): Promise<string>
  query(query: string): string
  receive(id: number, inbound: string): void
  close(): Promise<string>
}
type Addon = { Core: new (options: string, deliver: (batch: string) => void) => Core }

type Replies = { http: HttpReply; tool: ToolReply; command: string; chain: RoleRoute | null }
type Reply<Type> = Type extends keyof Replies ? Replies[Type] : null
type Answers = {
  manifest: Manifest
  session: SessionSetup
  guard: string | null
  memberGuard: string | null
  chain: ChainManifest
  chainGuard: string | null
}

export class Engine {
  readonly #core: Core

  /** `deliver` is first called after the constructor has returned. */
  constructor(options: Options, deliver: (outbound: Outbound) => void) {
    this.#core = new (loadAddon().Core)(encode(options), (batch) => {
      for (const outbound of JSON.parse(batch) as Outbound[]) {
        try {
          deliver(outbound)
        } catch (error) {
          log(error)
        }
      }
    })
  }

  async call<C extends Call>(call: C): Promise<Reply<C['type']>> {
    return unwrap(await this.#core.call(encode(call)))
  }

  query<Q extends Query>(query: Q): Answers[Q['type']] {
    return unwrap(this.#core.query(encode(query)))
  }

  receive(id: number, inbound: Inbound): void {
    this.#core.receive(id, encode(inbound))
  }

  /** Returns when the engine's processes, subagents and threads are gone. Until then it still makes requests. */
  async close(): Promise<void> {
    unwrap(await this.#core.close())
  }
}

function loadAddon(): Addon {
  const file = `council.${process.platform}-${process.arch}.node`
  try {
    return createRequire(import.meta.url)(`./${file}`)
  } catch (error) {
    const [cause] = messageOf(error).split('\n')
    throw new Error(`${file} cannot be loaded (${cause}). Install a build of the plugin for this platform.`)
  }
}

/** `JSON.stringify` escapes a surrogate only when it stands alone, and Rust has no such character. */
function encode(value: unknown): string {
  return JSON.stringify(value).replace(/\\(?:\\|ud[89a-f]..)/g, (found) => (found === '\\\\' ? found : '\ufffd'))
}

function unwrap<T>(json: string): T {
  const outcome: { Ok: T } | { Err: CallError } = JSON.parse(json)
  if ('Err' in outcome) throw new CouncilError(outcome.Err)
  return outcome.Ok
}

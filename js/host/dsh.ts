// The part of the DSH host that we use. Its packages ship no typings, and we import none of them.

import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Access } from '../wire/Access'
import type { CardAnswer } from '../wire/CardAnswer'
import type { RoleRoute } from '../wire/RoleRoute'
import type { JsonValue } from '../wire/serde_json/JsonValue'

export type Undo = () => unknown
export type Block = { type: 'text'; text: string } | { type: 'image'; attachment: unknown }
export type Route = { provider?: string; model?: string; reasoningEffort?: string; maxTokens?: number }
export type Policy = { mode: Access; workspaceRoot: string }
export type Failure = { code: string; message: string; status?: number; providerRetryAfterMs?: number }
export type Handler = (request: IncomingMessage, response: ServerResponse) => void

export interface Message {
  id: string
  role: string
  content: Block[]
  source: { kind: string; form?: string; summary?: string; senderSessionId?: string }
}

export interface TokenUsage {
  inputTokens: number
  outputTokens: number
  cacheReadTokens?: number
  cacheWriteTokens?: number
}

export type SessionEvent =
  | { type: 'turn/start'; data: { turn: number } }
  | { type: 'turn/end'; data: { reason: { kind: string; error?: Failure } } }
  | { type: 'user/message'; data: Message }
  | {
      type: 'agent/inbox/spliced'
      data: { target: string; start: number; removedCount?: number; inserted: Message[]; outcome?: 'canceled' }
    }
  | { type: 'assistant/message'; data: { message: Message; usage?: TokenUsage } }
  | { type: 'tool/call'; data: { callId: string; name: string; arguments: string } }
  | { type: 'model/selection'; data: RoleRoute }
  | { type: 'llm/retry'; data: { failure: Failure } }

export interface Session {
  /** A fork has a `parentSession` too, but no `origin`. */
  header: { parentSession?: string; origin?: 'subagent' }
  snapshotEvents(): readonly SessionEvent[]
  requestHeader(): { config: Route } | undefined
}

export interface Agent {
  id: string
  ctx: Context
  session: Session
  options: Route
  /** Only in hosts after 0.2.1. */
  model?: { select?(route: RoleRoute): unknown }
  status: 'idle' | 'running'
  inbox: {
    nextStep: Message[]
    nextTurn: Message[]
    remove(messageId: string): boolean
    prepend(target: 'next-step', message: Message): void
  }
  followup(message: Message): void
  steer(message: Message): void
  whenIdle(): Promise<void>
  cancel(cause: { kind: 'parent' }): void
  runMaintenance(job: () => Promise<void>): Promise<void>
}

export interface Execution {
  callId: string
  name: string
  arguments: JsonValue
  agent?: Agent
  signal: AbortSignal
  concludeTurn(): void
}

export interface Tool<Arguments = JsonValue, Value = unknown> {
  name: string
  description: string
  parameters: JsonValue
  output: {
    schema: object
    render(args: Arguments, value: Value): Block[]
    presentationMeta?(args: Arguments, value: Value): JsonValue
  }
  execute(args: Arguments, exec: Execution): Promise<Value>
}

export interface Section {
  name: string
  order: number
  text: string | (() => string)
  interpolate: false
}

export interface Credentials {
  resolve(name: string): Promise<{ value: string; source: string } | undefined>
  set(name: string, value: string): Promise<void>
  unset(name: string): Promise<void>
}

export interface FileTarget {
  displayPath: string
}
export type Job = { id: string; status: string; detail?: string }
type ToolResult = { isError: boolean; value?: JsonValue }
export type FileOutcome = { version: unknown }
type Edit = { oldString: string; newString: string; replaceAll: boolean }
type Assembly = { tools: { name: string }[]; sections: { name: string }[] }
type Decision = { kind: 'reject' } | { kind: 'enter'; messages: Message[] }
type Frame = { type: 'start' | 'end' } | { type: 'chunk'; chunk: { type: string; text?: string } }
type Balances = { currency: string; balance: string }[]

/** What every profile has. These are the plugin's `inject`. */
export interface Services {
  agents: { get(id: string): Agent | undefined; list(): Agent[] }
  tools: {
    register<Arguments, Value>(tool: Tool<Arguments, Value>): Undo
    get(name: string, agent?: Agent): Tool | undefined
    guard(guard: (exec: Execution) => string | undefined): Undo
    restrict(filter: { allow: string[] }): Undo
  }
  systemPrompt: {
    section(section: Section): Undo
    context(context: Section): Undo
    getContextOrder(name: string): number
  }
  subagents: {
    startActivation(spec: object): Promise<unknown>
    sendMessage(parent: Agent, childId: string, content: Block[], options: { signal: AbortSignal }): Promise<unknown>
  }
  commands: {
    register(command: {
      name: string
      description: string
      input: { hint: string }
      handler(call: { agent: Agent; rawInput: string }): Promise<{ kind: 'success' | 'error'; text: string }>
    }): Undo
  }
  llm: {
    listProviders(): { id: string; name: string }[]
    listModels(provider: string): Promise<{ id: string }[]>
    resolveModelInfo(
      provider: string,
      model: string,
    ): Promise<{
      name?: string
      inputModalities?: string[]
      reasoning?: { efforts: { id: string }[]; defaultEffort?: string }
    }>
    listConfigurableProviders(): {
      provider: string
      settingsNs: string
      settingsPath: string[]
      defaultBaseURL?: string
      baseURLEnv?: string[]
    }[]
  }
  fs: {
    resolve(path: string, options: { cwd: string; signal: AbortSignal }): Promise<FileTarget>
    processPath(target: FileTarget): string
    writeText(to: FileTarget, text: string, intent: unknown, signal: AbortSignal, policy: Policy): Promise<FileOutcome>
    editText(to: FileTarget, edit: Edit, intent: unknown, signal: AbortSignal, policy: Policy): Promise<FileOutcome>
  }
  sandboxPolicy: { resolve(request: { session: Session }): Policy }
  workingDirectory: { get(session: Session): string; set(agent: Agent, path: string): Promise<string> }
}

/** What a profile may lack, or may provide later than we start. */
export interface Optional {
  agentDefaultModel: { currentSelection(): Route }
  agentPresets: {
    list(): Promise<{ id: string }[]>
    register(preset: object): Promise<Undo>
    composedPreset(ctx: Context): string | undefined
  }
  attachments: { saveImages(images: { data: Uint8Array; mediaType: string; name: string }[]): Promise<unknown[]> }
  connection: { requestRejection(request: IncomingMessage): number | undefined }
  credentials: Credentials
  deepseekAccount: {
    getBalance(client: {
      version: string
      locale: string
      timezoneOffsetSeconds: number
    }): Promise<{ status: 'ready'; value: Balances; bonusWallets: Balances } | { status: 'failed' } | null>
  }
  dshHomePath: () => string
  headlessStartup: object
  jobs: {
    list(owner: string): Job[]
    start(job: { kind: string; label: string; owner: string; run(): { cancel(): void; done: Promise<object> } }): string
    events: { subscribe(filter: { owner: string }, listener: (event: { job?: Job }) => void): Undo }
  }
  launchEnvironment: {
    get(name: string): { source: string } | undefined
    getFrom(name: string, sources: string[]): { value: string } | undefined
  }
  loader: { await(): Promise<void>; import(name: string): Promise<{ default: unknown }> }
  profileContext: { startedBundles: string[] }
  sandbox: {
    confine(
      argv: string[],
      policy: Policy & { sessionId: string },
    ): Promise<{ argv: string[]; denialSignatures: string[] }>
  }
  sessionController: { resolveAgent(id: string): Promise<{ agent: Agent } | { error: Failure }> }
  sessionProjections: { stateOf(session: Session, key: 'modelSelection'): { pending: Route | null } | undefined }
  sessions: { flush(session: Session): Promise<unknown> }
  settings: { describe(): { ns: string; value: unknown }[] }
  webServer: { register(route: { kind: 'prefix'; path: string; handler: Handler }): Undo }
  userQuestions: {
    ask(request: { agent: Agent; signal: AbortSignal; questions: object[] }): Promise<{ answers: CardAnswer[] }>
  }
  workspaceRegistry: {
    archivedSessionIds: string[]
    create(path: string): Promise<unknown>
    list(): { path: string; updatedAt: string }[]
  }
}

/** A listener on an agent's `ctx` hears only that agent. */
interface Events {
  'agent/created'(event: { agent: Agent }): Promise<void> | void
  'agent/disposed'(event: { agent: Agent }): void
  'agent/status'(event: { agent: Agent; status: Agent['status'] }): void
  'agent/inbox/inserted'(event: { agent: Agent; message: Message }): void
  'agent/assistant-stream'(event: { frame: Frame }): void
  'agent/request'(step: { step: number }, next: () => Promise<Route>): Promise<Route>
  'agent-preset/selected'(sessionId: string): void
  'agent/pre-step'(step: { step: number }, next: () => Promise<Decision>): Promise<Decision>
  'agent/turn-stopping'(event: { agent: Agent; signal: AbortSignal }): Promise<void> | void
  'domain/changed'(change: { domain: string; table: string; value?: { archivedSessionIds?: string[] } }): void
  'session/event'(session: Session, event: SessionEvent): void
  'subagent/end'(event: { id: string }): void
  'system-prompt/assemble'(assembly: Assembly, context: unknown, next: () => Promise<Assembly>): Promise<Assembly>
  'tools/execute'(exec: Execution, next: () => Promise<ToolResult>): Promise<ToolResult>
  'tools/result'(exec: Execution, result: { isError: boolean }): void
  'workspace/session-activity'(request: { sessionId: string }, next: () => Promise<object[]>): Promise<object[]>
  'workspace/session-stop'(request: { sessionId: string }): Promise<unknown>
}

export interface Context extends Services {
  get<Name extends keyof Optional>(name: Name): Optional[Name] | undefined
  inject<Name extends keyof Optional>(names: Name[], apply: (ctx: Context & Pick<Optional, Name>) => void): unknown
  /** What a generator yields is undone in reverse, one after another. Separate effects are undone all at once. */
  effect(setup: () => Undo | Iterable<Undo>): Undo
  on<Name extends keyof Events>(name: Name, listener: Events[Name], options?: { prepend: true }): Undo
  emit(name: 'fs/observed', target: FileTarget, seen: object, exec: Execution): void
  waterfall(name: `fs/${string}-intent`, target: FileTarget, exec: Execution, last: () => undefined): Promise<unknown>
  isolate(service: keyof Optional): Context
  plugin(plugin: unknown, config: object): PromiseLike<unknown>
}

export function textOf(message: Message): string {
  return message.content.map((block) => (block.type === 'text' ? block.text : '')).join('')
}

/** `input` includes cached tokens. */
export function tokensOf(usage: Partial<TokenUsage> = {}): { input: number; output: number } {
  const { inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens = 0 } = usage
  return { input: inputTokens + cacheReadTokens + cacheWriteTokens, output: outputTokens }
}

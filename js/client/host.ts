// The part of the host's client API that the views use. The host ships no type declarations.

import type { ComponentType } from 'react'

type Dispose = () => void
type Selector<State> = <T>(select: (state: State) => T) => T

export interface SlotOptions {
  name: string
  id?: string
  key?: string
  order?: number
  label?: () => string
  priority?: number
  locale?: unknown
  inject?: unknown
}

export interface SlotEntry {
  options?: { priority?: number }
  locale?: unknown
  inject?: unknown
  component: unknown
}

export interface ClientContext {
  get(service: string): unknown
  effect(start: () => Dispose): void
  locale: { getSnapshot(): { active: string }; subscribe(listener: () => void): Dispose }
  slots: {
    inject(name: string, register: () => Dispose): void
    entries(name: string): SlotEntry[]
    subscribe(name: string, listener: () => void): Dispose
    register<Props>(options: SlotOptions, view: ComponentType<Props>): Dispose
  }
}

/** What every slot inside a session receives. */
export interface SessionProps {
  sessionId: string
  useSession: Selector<{ subagent: object | null; blank: boolean; running: boolean }>
  useSessions: Selector<{ byId: Record<string, { projectionValues?: { agentPreset?: unknown } } | undefined> }>
  useInput: Selector<{ phase: string }>
}

export interface ToolCardProps extends SessionProps {
  callId: string
  phase: 'preparing' | 'start' | 'result'
  block: { content?: { type: string; text?: string }[]; isError?: boolean; meta?: { runId?: string } | null }
}

export interface TurnTailProps extends SessionProps {
  turn: { turn: number }
}

/** Only a view can ask the host for another view, so everything else presses the tab. False if there is none. */
export function openTab(label: string): boolean {
  const tabs = document.querySelectorAll<HTMLElement>('[data-conversation-tabs] [role=tab]')
  const wanted = [...tabs].find((tab) => tab.textContent === label)
  wanted?.click()
  return wanted !== undefined
}

interface Navigation {
  openSession(target: { parentSessionId: string; childSessionId: string; mode: 'continuable' }): void
}

let context: ClientContext | undefined

export function attachHost(ctx: ClientContext): Dispose {
  context = ctx
  return () => {
    context = undefined
  }
}

/** Shows a built-in member's own session. False if the host cannot. */
export function openSubagent(parentSessionId: string, childSessionId: string): boolean {
  const navigation = context?.get('uiWorkspace') as Partial<Navigation> | undefined
  navigation?.openSession?.({ parentSessionId, childSessionId, mode: 'continuable' })
  return navigation?.openSession !== undefined
}

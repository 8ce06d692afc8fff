import type { ComponentType } from 'react'
import approval from './approval/approval.css'
import budget from './budget/budget.css'
import chain from './chain/chain.css'
import { filterMenu } from './chain/menu'
import { RoleSettings } from './chain/RoleSettings'
import chat from './chat/chat.css'
import control from './control/control.css'
import group from './group/group.css'
import { attachHost, type ClientContext, type SlotOptions } from './host'
import { lang, t } from './i18n'
import map from './map/map.css'
import { ROLE_TOOLS } from './team/roles'
import team from './team/team.css'
import controls from './ui/controls.css'
import fields from './ui/fields.css'
import theme from './ui/theme.css'
import { CouncilChatView } from './views/CouncilChatView'
import { CouncilProgress } from './views/CouncilProgress'
import { CouncilView } from './views/CouncilView'
import { framed } from './views/frame'
import { ModeToggle } from './views/ModeToggle'
import { Overlay } from './views/Overlay'
import { TeamView } from './views/TeamView'
import { ToolCard } from './views/ToolCard'
import { TurnTail } from './views/TurnTail'
import views from './views/views.css'
import diff from './work/diff.css'
import work from './work/work.css'

export const inject = ['slots', 'locale']

export function apply(ctx: ClientContext): void {
  const seat = <Props,>(options: SlotOptions, view: ComponentType<Props>) =>
    guarded(() => ctx.slots.inject(options.name, () => guarded(() => ctx.slots.register(options, view)) ?? (() => {})))

  guarded(() => ctx.effect(addStyles))
  guarded(() => ctx.effect(() => attachHost(ctx)))
  guarded(() => ctx.effect(() => followLanguage(ctx.locale)))
  seat({ name: 'conversation.session.header.actions', id: 'council-mode', order: 40 }, framed(ModeToggle))
  seat({ name: 'conversation.hero.options', id: 'council-mode-hero', order: 40 }, framed(ModeToggle))
  seat(
    { name: 'conversation.view', id: 'council-chat', order: 25, label: () => t('tab.chat') },
    framed(CouncilChatView),
  )
  seat({ name: 'conversation.view', id: 'council', order: 30, label: () => t('tab.group') }, framed(CouncilView))
  seat({ name: 'conversation.view', id: 'council-team', order: 35, label: () => t('tab.team') }, framed(TeamView))
  seat({ name: 'conversation.input.dock', id: 'council-progress', order: 20 }, framed(CouncilProgress))
  const card = framed(ToolCard)
  for (const key of ['council_delegate', 'team_run', ...ROLE_TOOLS]) seat({ name: 'tool.call.toolview', key }, card)
  seat({ name: 'conversation.chat.turnTail', id: 'council-tail', order: 40 }, framed(TurnTail))
  seat({ name: 'shell.overlay', id: 'council-roster', order: 60 }, Overlay)
  seat({ name: 'settings.section', id: 'council-roles', order: 21, label: () => t('chain.settings') }, RoleSettings)
  guarded(() => ctx.effect(() => filterMenu(ctx)))
}

/** A throw out of `apply` replaces the host's whole page, so a part that cannot start is left out. */
function guarded<T>(start: () => T): T | undefined {
  try {
    return start()
  } catch (error) {
    console.error('dsh-council: a part of the page could not start', error)
    return undefined
  }
}

function addStyles(): () => void {
  const style = document.createElement('style')
  style.textContent = [
    theme,
    controls,
    fields,
    budget,
    approval,
    chat,
    work,
    diff,
    map,
    group,
    views,
    control,
    team,
    chain,
  ].join('\n')
  document.head.append(style)
  return () => style.remove()
}

function followLanguage(locale: ClientContext['locale']): () => void {
  const read = () => lang.set(locale.getSnapshot().active.startsWith('zh') ? 'zh' : 'en')
  read()
  return locale.subscribe(read)
}

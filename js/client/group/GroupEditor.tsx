import { useState } from 'react'
import { Budgets } from '../budget/Budgets'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'
import { Boundary } from '../ui/Boundary'
import { ActionButton } from '../ui/Button'
import { TextField } from '../ui/fields'
import { Tabs } from '../ui/Tabs'
import { Connections } from './Connections'
import { type Council, roleOf } from './council'
import { Policy } from './Policy'
import { Preferences } from './Preferences'
import { Roster } from './Roster'
import { Balance, Spending } from './Spending'
import { Upkeep } from './Upkeep'

const SECTIONS = {
  roster: Roster,
  policy: Policy,
  budget: Budgets,
  connections: Connections,
  settings: Preferences,
  usage: Spending,
  upkeep: Upkeep,
}

type Section = keyof typeof SECTIONS

export function GroupEditor({ council }: { council: Council }) {
  const [section, setSection] = useState<Section>('roster')
  const tabs = (Object.keys(SECTIONS) as Section[]).map((id) => ({ id, label: t(`section.${id}`) }))
  const Shown = SECTIONS[section]
  return (
    <div className="cc-group" data-council-group>
      <Heading council={council} />
      <Tabs<Section> label={t('tab.group')} tabs={tabs} value={section} onChange={setSection} />
      <div role="tabpanel" aria-label={t(`section.${section}`)}>
        <Boundary key={section}>
          <Shown council={council} />
        </Boundary>
      </div>
    </div>
  )
}

function Heading({ council }: { council: Council }) {
  const session = useSession()
  const { group, members, config } = council
  const workspace = group.workspacePath ?? config.defaultWorkspace
  return (
    <header>
      <div className="cc-line">
        <TextField
          bare
          label={t('group.name')}
          value={group.name}
          save={(name) => session.write('/groups', { id: group.id, name })}
        />
        <ActionButton icon="person" action={() => session.setMode('solo')}>
          {t('mode.switchOff')}
        </ActionButton>
      </div>
      <div className="cc-facts">
        {(['commander', 'reviewer'] as const).map((duty) => {
          const name = members.find((member) => roleOf(member, council)?.duty === duty)?.name
          return name ? (
            <span key={duty}>{t(`group.${duty}`, { name })}</span>
          ) : (
            <Badge key={duty} plain status={{ tone: 'warn', icon: 'alert', label: t(`group.${duty}.none`) }} />
          )
        })}
        {workspace && <span className="cc-clip">{t('group.workspace', { path: workspace })}</span>}
        <Balance />
      </div>
    </header>
  )
}

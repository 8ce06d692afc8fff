// The section "Role → Model" of the host's settings.

import { useEffect, useState } from 'react'
import type { TableReply } from '../../wire/TableReply'
import { post } from '../data/api'
import { useCell } from '../data/cell'
import { useAction, useResource } from '../data/requests'
import { lang, say, t } from '../i18n'
import { Boundary } from '../ui/Boundary'
import { Button } from '../ui/Button'
import { SwitchField } from '../ui/fields'
import { Notice } from '../ui/Notice'
import { Pick, RouteRow } from './RouteRow'
import { chainState, type Draft, ROLES, readTable, saveTable } from './table'

export function RoleSettings() {
  const language = useCell(lang)
  const { value, error } = useResource(chainState)
  const setProtocol = (chainProtocol: boolean) => post('/config', { chainProtocol }).then(() => chainState.load())
  return (
    <section key={language} className="cc cc-roles" lang={language} aria-label={t('chain.settings')}>
      <Boundary>
        <h2>{t('chain.settings')}</h2>
        {error && <Notice tone="bad">{error}</Notice>}
        {value?.off && <Notice tone="warn">{say(value.off)}</Notice>}
        {value && !value.off && (
          <>
            <Routes />
            <SwitchField
              label={t('setting.chainProtocol')}
              hint={t('setting.chainProtocol.hint')}
              value={value.protocol}
              save={setProtocol}
            />
          </>
        )}
      </Boundary>
    </section>
  )
}

function Routes() {
  const [table, setTable] = useState<TableReply>()
  const [draft, setDraft] = useState<Draft>()
  const [saved, setSaved] = useState(false)
  const { run, busy, error } = useAction()
  useEffect(() => void run(() => readTable().then(setTable)), [run])
  const adopt = (request: Promise<TableReply>, isSave = false) =>
    run(async () => {
      setTable(await request)
      setDraft(undefined)
      setSaved(isSave)
    })
  const failure = error && <Notice tone="bad">{error}</Notice>
  if (!table) return failure
  const enabled = draft?.enabled ?? table.enabled
  const change = (part: Partial<Draft>) => setDraft({ ...draft, ...part, roles: { ...draft?.roles, ...part.roles } })
  return (
    <>
      <p className="cc-muted">{t('chain.settings.hint')}</p>
      <Pick
        label={t('chain.project')}
        value={table.cwd}
        choices={table.workspaces.map((dir) => [dir, dir])}
        onChange={(dir) => adopt(readTable(dir))}
      />
      <code className="cc-muted cc-plain">{table.configPath}</code>
      {[...table.errors, ...table.catalogErrors].map((problem) => (
        <Notice key={problem} tone={table.broken ? 'bad' : 'warn'}>
          {problem}
        </Notice>
      ))}
      <fieldset disabled={table.broken}>
        {ROLES.map((role) => (
          <RouteRow
            key={role}
            name={role}
            route={draft?.roles[role] ?? table.roles[role] ?? {}}
            providers={table.providers}
            onChange={(route) => change({ roles: { [role]: route } })}
          />
        ))}
        <div className="cc-line">
          <button
            type="button"
            className="cc-line"
            role="switch"
            aria-checked={enabled}
            onClick={() => change({ enabled: !enabled })}
          >
            <span className="cc-switch" />
            {t('chain.enabled')}
          </button>
          <span className="cc-grow" />
          <span className="cc-muted" role="status">
            {saved && !draft && t('field.saved')}
          </span>
          <Button
            look="primary"
            busy={busy}
            disabled={!draft}
            onClick={() => draft && adopt(saveTable(table.cwd, draft), true)}
          >
            {t('action.save')}
          </Button>
        </div>
      </fieldset>
      {failure}
    </>
  )
}

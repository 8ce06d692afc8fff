import type { ReactNode } from 'react'
import type { Duty } from '../../wire/Duty'
import type { Kind } from '../../wire/Kind'
import type { Role } from '../../wire/Role'
import type { RoleEdit } from '../../wire/RoleEdit'
import { useFold } from '../data/folds'
import { useAction, useResource } from '../data/requests'
import { missingPrograms } from '../data/resources'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { Avatar, colorOf, tint } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Fold } from '../ui/Fold'
import { SelectField, TextField } from '../ui/fields'
import { Failure } from '../ui/Notice'
import { type Council, faceOf, kindChoices, roleOf } from './council'
import { dragMember, useMemberDrop } from './drag'
import { ModelField } from './ModelFields'
import { Removal } from './Removal'

interface SeatProps {
  role?: Role
  council: Council
  heading: ReactNode
  children?: ReactNode
}

/** The members who hold a role, or no role. Dropping a member here moves it. */
function Seat({ role, council, heading, children }: SeatProps) {
  const session = useSession()
  const { error, run } = useAction()
  const drop = useMemberDrop((id) => run(() => session.write('/members/role', { id, roleId: role?.id ?? null })))
  const holders = council.members.filter((member) => roleOf(member, council) === role)
  return (
    <li className="cc-item cc-role" style={role && tint(role)} data-council-role={role?.name ?? ''} {...drop}>
      <div className="cc-seat">
        {heading}
        {holders.map((member) => (
          <span key={member.id} className="cc-holder" title={t('member.drag')} {...dragMember(member.id)}>
            <Avatar face={faceOf(member, council)} small />
            <span className="cc-clip">{member.name}</span>
          </span>
        ))}
      </div>
      <Failure error={error} />
      {children}
    </li>
  )
}

export function NoRole({ council }: { council: Council }) {
  return <Seat council={council} heading={<span className="cc-muted cc-grow">{t('role.none')}</span>} />
}

export function RoleCard({ role, council }: { role: Role; council: Council }) {
  const fold = useFold(`role:${role.id}`)
  const missing = useResource(missingPrograms).value?.missing[role.id] ?? []
  const heading = (
    <Fold {...fold}>
      <span className="cc-swatch" />
      <b className="cc-clip">{role.name}</b>
      {role.duty && <span className="cc-tag">{t(`duty.${role.duty}`)}</span>}
    </Fold>
  )
  return (
    <Seat role={role} council={council} heading={heading}>
      {missing.length > 0 && (
        <Badge
          plain
          status={{ tone: 'warn', icon: 'alert', label: t('role.missing', { programs: missing.join(', ') }) }}
        />
      )}
      {fold.open && <RoleForm role={role} council={council} />}
    </Seat>
  )
}

function RoleForm({ role, council }: { role: Role; council: Council }) {
  const session = useSession()
  const { id } = role
  const edit = (change: RoleEdit) => session.write('/roles', { id, ...change })
  const holders = council.state.members.filter(({ roleId }) => roleId === id)
  return (
    <>
      <div className="cc-fields" data-narrow>
        <TextField label={t('field.name')} value={role.name} save={(name) => edit({ name })} />
        <SelectField<Duty | ''>
          label={t('role.duty')}
          value={role.duty ?? ''}
          choices={[
            ['', t('duty.none')],
            ['commander', t('duty.commander')],
            ['reviewer', t('duty.reviewer')],
          ]}
          save={(duty) => edit({ duty: duty || null })}
        />
        <TextField label={t('role.color')} type="color" value={colorOf(role)} save={(color) => edit({ color })} />
      </div>
      <TextField label={t('role.prompt')} rows={6} value={role.prompt} save={(prompt) => edit({ prompt })} />
      <div className="cc-fields" data-narrow>
        <SelectField<Kind | ''>
          label={t('role.kind')}
          value={role.kind ?? ''}
          choices={[['', t('field.default')], ...kindChoices()]}
          save={(kind) => edit({ kind: kind || null })}
        />
        <ModelField
          label={t('role.model')}
          kind={role.kind ?? 'deepseek'}
          value={role.model}
          save={(model) => edit({ model })}
        />
      </div>
      <div className="cc-actions">
        <span className="cc-grow" />
        <Removal
          label={t('role.delete')}
          text={t(holders.length > 0 ? 'role.deleteHeld' : 'role.deleteText', { name: role.name })}
          preview={() => holders}
          remove={() => session.write('/roles/delete', { id })}
        />
      </div>
    </>
  )
}

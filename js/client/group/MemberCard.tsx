import type { Member } from '../../wire/Member'
import type { MemberEdit } from '../../wire/MemberEdit'
import { useFold } from '../data/folds'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Fold } from '../ui/Fold'
import { type Choice, SelectField, TextField } from '../ui/fields'
import { Icon } from '../ui/Icon'
import { AvatarPicker } from './AvatarPicker'
import { type Council, faceOf, kindChoices } from './council'
import { dragMember } from './drag'
import { FallbackField } from './FallbackField'
import { LaunchFields } from './LaunchFields'
import { ModelField, ProviderField } from './ModelFields'
import { Removal } from './Removal'
import { ServerFields } from './ServerFields'

export function MemberCard({ member, council }: { member: Member; council: Council }) {
  const session = useSession()
  const { id, name, kind } = member
  const fold = useFold(`member:${id}`)
  const edit = (change: MemberEdit) => session.write('/members', { id, ...change })
  const roles = council.state.roles.map((role): Choice => [role.id, role.name])
  return (
    <li className="cc-item" aria-label={name} data-council-member={name}>
      <div className="cc-line">
        <span className="cc-handle" title={t('member.drag')} {...dragMember(id)}>
          <Icon name="grip" />
          <Avatar face={faceOf(member, council)} />
        </span>
        <TextField bare label={t('field.name')} value={name} save={(name) => edit({ name })} />
        {member.ephemeral && <span className="cc-tag">{t('member.temporary')}</span>}
        <Fold {...fold}>{t('field.more')}</Fold>
      </div>
      <div className="cc-fields" data-narrow>
        <SelectField
          label={t('member.role')}
          value={member.roleId ?? ''}
          choices={[['', t('role.none')], ...roles]}
          save={(roleId) => session.write('/members/role', { id, roleId: roleId || null })}
        />
        <SelectField
          label={t('member.kind')}
          value={kind}
          choices={[...kindChoices(), ['acp', t('kind.acp')]]}
          save={(kind) => edit({ kind })}
        />
        <ModelField
          label={t('member.model')}
          kind={kind}
          provider={member.provider}
          value={member.model}
          save={(model) => edit({ model })}
        />
      </div>
      {(kind === 'acp' || kind === 'gemini') && <LaunchFields member={member} edit={edit} />}
      {fold.open && (
        <>
          <div className="cc-fields" data-narrow>
            <ProviderField
              label={t('member.provider')}
              none={t('field.default')}
              value={member.provider}
              save={(provider) => edit({ provider })}
            />
            <SelectField
              label={t('member.memory')}
              value={String(member.persistent ?? '')}
              choices={[
                ['', t('field.default')],
                ['true', t('member.keeps')],
                ['false', t('member.forgets')],
              ]}
              save={(keeps) => edit({ persistent: keeps ? keeps === 'true' : null })}
            />
          </div>
          <TextField
            label={t('member.cwd')}
            placeholder={t('member.cwdDefault')}
            value={member.cwd ?? ''}
            save={(cwd) => edit({ cwd })}
          />
          <FallbackField member={member} council={council} save={(fallbacks) => edit({ fallbacks })} />
          <ServerFields member={member} defined={council.config.mcpServers} save={(mcp) => edit({ mcp })} />
          <div className="cc-actions">
            <AvatarPicker member={member} />
            <span className="cc-grow" />
            <Removal
              label={t('member.delete')}
              text={t('member.deleteText')}
              preview={() => [member]}
              remove={() => session.write('/members/delete', { id })}
            />
          </div>
        </>
      )}
    </li>
  )
}

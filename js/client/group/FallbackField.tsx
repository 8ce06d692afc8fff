import type { Member } from '../../wire/Member'
import type { MemberId } from '../../wire/MemberId'
import { t } from '../i18n'
import { ActionButton } from '../ui/Button'
import { type Choice, SelectField } from '../ui/fields'
import type { Council } from './council'

interface Props {
  member: Member
  council: Council
  save(fallbacks: MemberId[] | null): Promise<unknown>
}

/** Who stands in for a member, in the order in which they are tried. */
export function FallbackField({ member, council, save }: Props) {
  const chosen = (member.fallbacks ?? []).flatMap((id) => council.state.members.find((it) => it.id === id) ?? [])
  const ids = chosen.map(({ id }) => id)
  const able = council.members.filter(
    ({ id, kind }) => id !== member.id && !ids.includes(id) && (kind === 'image') === (member.kind === 'image'),
  )
  const remove = (id: MemberId) => save(ids.length > 1 ? ids.filter((other) => other !== id) : null)
  return (
    <>
      <SelectField
        label={t('member.fallbacks')}
        hint={t('member.fallbacks.hint')}
        value=""
        choices={[['', t('member.fallbacks.add')], ...able.map(({ id, name }): Choice => [id, name])]}
        save={(id) => save([...ids, id])}
      />
      <div className="cc-actions cc-controls">
        {chosen.map(({ id, name }, index) => (
          <ActionButton key={id} icon="cross" label={t('member.fallbacks.remove', { name })} action={() => remove(id)}>
            {`${index + 1}. ${name}`}
          </ActionButton>
        ))}
      </div>
    </>
  )
}

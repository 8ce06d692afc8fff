import type { RunView } from '../../wire/RunView'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { ActionButton, Button } from '../ui/Button'
import { useAsk } from './asked'

export function ResumeButton({ run }: { run: RunView }) {
  const session = useSession()
  if (run.status !== 'interrupted') return null
  return (
    <ActionButton look="primary" icon="play" action={() => session.amend(run, '/runs/resume')}>
      {t('control.resume')}
    </ActionButton>
  )
}

export function ExportButton({ run }: { run: RunView }) {
  const ask = useAsk(run)
  return <Button look="quiet" icon="download" label={t('control.export')} onClick={() => ask({ about: 'export' })} />
}

// The project's latest round: its step, T0, counters, evidence and gates.

import type { ReactNode } from 'react'
import type { RoundView } from '../../wire/RoundView'
import { useCell } from '../data/cell'
import { useFold } from '../data/folds'
import { useSession } from '../data/session'
import type { Status } from '../data/status'
import { count, dotted } from '../format'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'
import { Button } from '../ui/Button'
import { Fold } from '../ui/Fold'
import { Notice, Placeholder } from '../ui/Notice'
import { gateStatus, proofStatus, proofText, roundStatus, STEPS } from './status'

/** Older evidence is behind a fold. */
const SHOWN = 8

export function RoundPanel() {
  const view = useCell(useSession().chain)
  const fold = useFold(`evidence:${view?.round.id}`)
  if (!view) return null
  const { id, goal, baseline, evidence, gates, closeout } = view.round
  const latest = closeout?.fingerprint ?? evidence.findLast((proof) => proof.fingerprint)?.fingerprint ?? null
  return (
    <section className="cc-chain" aria-label={t('chain.round')} data-chain-round={id}>
      <div className="cc-line">
        <b className="cc-grow cc-plain">{goal}</b>
        <code className="cc-muted">{id}</code>
        <Badge status={roundStatus(view)} />
      </div>
      <ol className="cc-steps">
        {STEPS.map((step) => (
          <li
            key={step}
            data-reached={step <= view.step}
            aria-current={step === view.step && !closeout ? 'step' : undefined}
          >
            {t(`chain.step.${step}`)}
          </li>
        ))}
      </ol>
      {view.asking.map((question) => (
        <Notice key={question} tone="warn" icon="question">
          {question}
        </Notice>
      ))}
      <dl>
        <Part name="T0">
          {baseline
            ? dotted(
                baseline.t0Id,
                baseline.commit?.slice(0, 10) ?? t('chain.noGit'),
                baseline.dirty && t('chain.dirty'),
              )
            : t('chain.notFrozen')}
        </Part>
        <Part name={t('chain.counters')}>
          <Counters view={view} />
        </Part>
        {evidence.length > 0 && (
          <Part name={t('chain.evidence')}>
            {evidence.slice(fold.open ? 0 : -SHOWN).map((proof) => (
              <Entry
                key={proof.id}
                status={proofStatus(proof)}
                by={dotted(proof.fingerprint !== latest && t('chain.older'), proof.layer, proof.authorRole)}
                text={proofText(proof)}
              />
            ))}
            {evidence.length > SHOWN && <Fold {...fold}>{t(fold.open ? 'text.less' : 'text.more')}</Fold>}
          </Part>
        )}
        {gates.length > 0 && (
          <Part name={t('chain.gates')}>
            {gates.map((gate) => (
              <Entry
                key={gate.id}
                status={gateStatus(gate)}
                by={gate.kind}
                text={dotted(gate.question, !gate.approved && gate.decision)}
              />
            ))}
          </Part>
        )}
        {closeout && (
          <>
            <Part name={t('chain.uncovered')}>{closeout.uncovered.join(', ')}</Part>
            <Part name={t('chain.audit')}>
              <code title={view.auditPath ?? ''}>{`.dsh/rounds/${id}.json`}</code>
            </Part>
          </>
        )}
      </dl>
    </section>
  )
}

/** Above the composer, while the round is open. */
export function RoundStrip({ onOpen }: { onOpen(): void }) {
  const view = useCell(useSession().chain)
  if (!view || view.round.closedAt) return null
  return (
    <section className="cc-progress" aria-label={t('chain.round')} data-chain-strip>
      <div className="cc-line">
        <Badge status={roundStatus(view)} />
        <span className="cc-clip cc-grow">{view.round.goal}</span>
        <span className="cc-muted">{t('chain.evidenceCount', { n: view.round.evidence.length })}</span>
        <Button look="quiet" icon="chat" label={t('digest.open')} onClick={onOpen} />
      </div>
      <progress value={view.step} max={STEPS.length} aria-label={t('chain.round')} />
    </section>
  )
}

export const ChainWelcome = () => (
  <Placeholder icon="link" title={t('chain.welcome')}>
    <p>{t('chain.welcome.text')}</p>
  </Placeholder>
)

const Part = ({ name, children }: { name: string; children: ReactNode }) => (
  <>
    <dt>{name}</dt>
    <dd>{children}</dd>
  </>
)

const Entry = ({ status, by, text }: { status: Status; by: string; text: string }) => (
  <div className="cc-line">
    <Badge plain status={status} />
    <span className="cc-clip cc-grow" title={text}>
      {text}
    </span>
    <span className="cc-muted">{by}</span>
  </div>
)

function Counters({ view: { round, exceeded, blocking } }: { view: RoundView }) {
  const { budget, counters, usage } = round
  const tokens = count(usage.input + usage.output) + (budget.tokens > 0 ? `/${count(budget.tokens)}` : '')
  const all = [
    ...Object.entries(round.failures).map(([name, test]) => [
      `test:${name}`,
      `${name} ${test?.count}/${budget.testFailures}`,
    ]),
    ['fix', `${t('chain.fixes')} ${counters.fixes}/${budget.fixes}`],
    ['rerun', `${t('chain.reruns')} ${counters.reruns}/${budget.reruns}`],
    ['restart', `${t('chain.restarts')} ${counters.restarts}/${budget.restarts}`],
    ['tokens', t('usage.tokens', { count: tokens })],
  ]
  return (
    <div className="cc-actions">
      {all.map(([key, text]) => {
        const [over, blocks] = [exceeded, blocking].map((overruns) => overruns.some(({ what }) => what === key))
        return (
          <span key={key} className="cc-count" data-tone={blocks ? 'bad' : over ? 'warn' : 'idle'}>
            {dotted(text, over && !blocks && t('chain.forced'))}
          </span>
        )
      })}
    </div>
  )
}

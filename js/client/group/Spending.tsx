import type { ReactNode } from 'react'
import type { Spend } from '../../wire/Spend'
import { useResource } from '../data/requests'
import { balance, keyUsage } from '../data/resources'
import { count, dollars, dotted } from '../format'
import { type Key, t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Button } from '../ui/Button'
import { Card } from '../ui/Card'
import { Failure } from '../ui/Notice'
import { type Council, faceOf } from './council'

/** The DeepSeek account's balance, if the host can tell it. */
export function Balance() {
  const account = useResource(balance).value?.deepseek
  return account?.wallets.map(({ currency, balance }) => {
    const amount = `${balance.toFixed(2)} ${currency}`
    return balance < account.threshold ? (
      <Badge key={currency} status={{ tone: 'warn', icon: 'alert', label: t('usage.lowBalance', { amount }) }} />
    ) : (
      <span key={currency}>{t('usage.balance', { amount })}</span>
    )
  })
}

function Table({ columns, children }: { columns: Key[]; children: ReactNode }) {
  return (
    <div className="cc-table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{t(column)}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  )
}

const money = (usd: number | null | undefined) => (typeof usd === 'number' ? dollars(usd) : t('usage.unknown'))

const figures = (spend: Spend | null) =>
  dotted(
    typeof spend?.requests === 'number' && t('usage.requests', { n: spend.requests }),
    typeof spend?.tokens === 'number' && t('usage.tokens', { count: count(spend.tokens) }),
    typeof spend?.cost === 'number' && dollars(spend.cost),
  ) || t('usage.unknown')

export function Spending({ council }: { council: Council }) {
  return (
    <div className="cc-cards">
      <Card title={t('usage.members')} hint={t('usage.members.hint')}>
        <Table columns={['member.title', 'usage.calls', 'usage.input', 'usage.output', 'usage.cost']}>
          {council.members.map((member) => {
            const usage = council.state.usage[member.id]
            return (
              <tr key={member.id}>
                <th>
                  <span className="cc-line">
                    <Avatar face={faceOf(member, council)} small />
                    {member.name}
                  </span>
                </th>
                <td>{usage?.calls ?? 0}</td>
                <td>{count(usage?.input ?? 0)}</td>
                <td>{count(usage?.output ?? 0)}</td>
                <td>{usage?.calls ? money(usage.costUsd) : '–'}</td>
              </tr>
            )
          })}
        </Table>
      </Card>
      <Accounts />
    </div>
  )
}

function Accounts() {
  const { value, error, loading } = useResource(keyUsage)
  const account = useResource(balance)
  const refresh = (
    <Button icon="refresh" busy={loading} onClick={() => Promise.all([keyUsage.load(), balance.load()])}>
      {t('action.refresh')}
    </Button>
  )
  const noBalance = account.error ?? account.value?.reason
  return (
    <Card title={t('usage.accounts')} hint={t('usage.accounts.hint')} actions={refresh}>
      {value?.keys.length === 0 && <p className="cc-muted">{t('usage.noKeys')}</p>}
      {value && value.keys.length > 0 && (
        <Table columns={['usage.key', 'usage.left', 'usage.today', 'usage.total']}>
          {value.keys.map((key) => (
            <tr key={key.id}>
              <th>{key.label}</th>
              {key.ok && key.valid !== false ? (
                <>
                  <td>{money(key.balance)}</td>
                  <td>{figures(key.today)}</td>
                  <td>{figures(key.totals)}</td>
                </>
              ) : (
                <td colSpan={3} className="cc-muted">
                  {key.error ?? t('usage.invalidKey')}
                </td>
              )}
            </tr>
          ))}
        </Table>
      )}
      <Failure error={error} />
      <div className="cc-facts">{noBalance ? t('usage.noBalance', { reason: noBalance }) : <Balance />}</div>
    </Card>
  )
}

import { rove } from './hooks'
import { Icon, type IconName } from './Icon'

interface TabsProps<Id> {
  label: string
  tabs: { id: Id; label: string; icon?: IconName }[]
  value: Id
  onChange(id: Id): void
}

export function Tabs<Id extends string>({ label, tabs, value, onChange }: TabsProps<Id>) {
  return (
    <div className="cc-tabs" role="tablist" aria-label={label} data-roving>
      {tabs.map((tab) => (
        <button
          key={tab.id}
          type="button"
          role="tab"
          aria-selected={tab.id === value}
          tabIndex={tab.id === value ? 0 : -1}
          onClick={() => onChange(tab.id)}
          onKeyDown={rove}
        >
          {tab.icon && <Icon name={tab.icon} />}
          {tab.label}
        </button>
      ))}
    </div>
  )
}

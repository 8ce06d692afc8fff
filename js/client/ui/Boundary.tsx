import { Component, type ReactNode } from 'react'
import { messageOf } from '../format'
import { t } from '../i18n'
import { Button } from './Button'
import { Notice } from './Notice'

/** Keeps a throw to the part that threw, and says so in its place. */
export class Boundary extends Component<{ children: ReactNode }, { error: string | null }> {
  override state = { error: null }

  static getDerivedStateFromError(error: unknown) {
    return { error: messageOf(error) }
  }

  override render() {
    const { error } = this.state
    if (error === null) return this.props.children
    const retry = <Button onClick={() => this.setState({ error: null })}>{t('action.retry')}</Button>
    return (
      <Notice tone="bad" action={retry}>
        {t('error.view', { error })}
      </Notice>
    )
  }
}

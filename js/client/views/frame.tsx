import { type ComponentType, type ReactNode, useEffect, useMemo } from 'react'
import { useCell } from '../data/cell'
import { Session, SessionContext } from '../data/session'
import type { SessionProps } from '../host'
import { lang } from '../i18n'
import { Boundary } from '../ui/Boundary'

/** Gives what is inside it the theme, the language and a session that is kept up to date, and catches its throws. */
export function Frame({ sessionId, children }: { sessionId: string; children: ReactNode }) {
  const language = useCell(lang)
  const session = useMemo(() => Session.of(sessionId), [sessionId])
  useEffect(() => session.watch(), [session])
  return (
    <div key={`${sessionId}:${language}`} className="cc cc-frame" lang={language}>
      <SessionContext.Provider value={session}>
        <Boundary>{children}</Boundary>
      </SessionContext.Provider>
    </div>
  )
}

export function framed<Props extends SessionProps>(View: ComponentType<Props>): ComponentType<Props> {
  return (props) => (
    <Frame sessionId={props.sessionId}>
      <View {...props} />
    </Frame>
  )
}

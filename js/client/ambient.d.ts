declare module '*.css' {
  const text: string
  export default text
}

/** The host does not promise these to plugins, so each may be missing. */
declare module '@deepseek-ai/dsh-client-ui-primitives' {
  import type { ComponentType } from 'react'

  export const MarkdownText: ComponentType<{ text: string; streaming?: boolean; labels: object }> | undefined
}

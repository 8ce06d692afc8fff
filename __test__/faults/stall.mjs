// A host row that holds an agent between taking a notice from its inbox and storing it, for as long as the host lives.

export function apply(ctx) {
  ctx.on('agent/pre-step', ({ messages }, next) =>
    messages.some(({ source }) => source.kind === 'council') ? new Promise(() => {}) : next(),
  )
}

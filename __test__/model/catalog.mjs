// What a relay says about itself: its models and the key's balance.

export const MODELS = {
  openai: ['gpt-5.5', 'gpt-6.1-sol', 'gpt-image-2.6-flare'],
  anthropic: ['claude-sonnet-5', 'claude-sonnet-4-5'],
}

export const USAGE = {
  isValid: true,
  mode: 'quota_limited',
  unit: 'USD',
  remaining: 42.5,
  quota: { limit: 50, used: 7.5, remaining: 42.5 },
}

/** Anthropic's list comes in pages, and OpenAI's whole. The version header tells their clients apart. */
export function listModels(models, query, headers) {
  if (!headers['anthropic-version']) {
    return {
      object: 'list',
      data: models.openai.map((id) => ({ id, object: 'model', created: 0, owned_by: 'script' })),
    }
  }
  const start = models.anthropic.indexOf(query.get('after_id')) + 1
  const end = start + Math.min(Number(query.get('limit') ?? 20), models.pageSize ?? 1000)
  const ids = models.anthropic.slice(start, end)
  return {
    data: ids.map((id) => ({ type: 'model', id, display_name: id, created_at: '2026-01-01T00:00:00Z' })),
    has_more: end < models.anthropic.length,
    first_id: ids[0] ?? null,
    last_id: ids.at(-1) ?? null,
  }
}

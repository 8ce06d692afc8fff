export const ROLE_TOOLS = [
  'team_read',
  'team_code_read',
  'team_vision',
  'team_write',
  'team_code_write',
  'team_doc',
  'team_code_fix',
  'team_code_review',
  'team_lead',
] as const

export type RoleTool = (typeof ROLE_TOOLS)[number]

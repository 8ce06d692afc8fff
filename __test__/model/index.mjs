// The scripted model: one loopback server for the host, Codex, Claude Code, chat relays and the image API.
//
//   const model = await startModel((request) => (request.step === 0 ? [say('Looking.'), shell('ls')] : 'Done.'))
//
//   model.url        the root, without /v1            model.script     replaceable at any time
//   model.requests   what the script was given        model.lookups    GETs: models, usage, image downloads
//   model.models     {openai, anthropic, pageSize?}   model.usage      the /v1/usage reply; either may be fail(...)
//   model.close()
//
// A script may be async. It returns what replies.mjs builds; throwing or returning nothing fails the test.
// The host's title requests never reach it. A request has:
//
//   via        'host' | 'chat' | 'claude' | 'codex' | 'image'
//   prompt     the latest user prompt, without the context that the caller adds; `prompts` has all of them
//   step       tool rounds since that prompt; `results` has their results, as text
//   text       all user-role text; `system` has the instructions
//   tools      plain names, of which `served` come over MCP; `schema` says whether structured output is on offer
//   images     a Buffer for each image in the conversation
//   closed     turns true when the reply is complete or the caller hangs up
//   model, key, sessionId, path, body, headers
//
// serve.mjs runs the same server as a process of its own.

export { weatherIcon } from './icon.mjs'
export * from './replies.mjs'
export { startModel } from './server.mjs'

// The one import of an end-to-end test. Tests pack what is already built, so run `npm run build` first.
//
//   const model = await startModel((request) => (request.step ? 'Done.' : shell('echo hi > a.txt')))
//   const host = await startHost({ model })
//   t.after(() => Promise.all([host.stop(), model.close()]))
//   const session = await host.newSession(workspace({ 'README.md': '# Hi' }))
//   const { text, tools, reason, events } = await host.prompt(session, 'Go')
//
// Scripts and their replies are described in ../model/index.mjs.
//
// startHost({model, config, env, files, rows, userHome})
//   config     the plugin's profile settings; both relay bases point at the model unless it says otherwise
//   env        more variables; the three member keys are set (KEYS), and `undefined` removes one
//   files      {path under $DSH_HOME: content}, written before the start
//   rows       more overlay rows, such as relayRow(model)
//   userHome   another host's `userHome`, to share its $DSH_HOME
// headless({task, cwd, ...the same})  ->  {code, stdout, stderr, cwd, home, userHome}
//
// host.api(method, path, body, {headers})  ->  {status, headers, body}, under /council/api and logged in
//   .get(path) .post(path, body)           ->  the body; anything but 200 throws
//   .events(path, headers)                 ->  {events: [{id, event, data}], find(matches), ended, close()}
//   .prompt(session, text)                 ->  the ended turn; its `tools` are {name, callId, text, isError, meta}
//   .send(session, text)                   ->  {ended()}, without waiting
//   .newSession(path) .sessionEvents(session) .toolResults(session) .command(session, line) .cancel(session)
//   .rpc(method, args) .stop() .kill(signal) .restart(changes)
//   .url .origin .cookie .home (which is $DSH_HOME) .userHome .pid .output .exit
//
// openPage(host, {session, locale, dark, viewport})  ->  {page, errors, send(text), close()}
//
// Scratch directories go when the test process ends. COUNCIL_TEST_KEEP=1 keeps them.

export * from '../model/index.mjs'
export { openPage } from './browser.mjs'
export { headless, startHost } from './host.mjs'
export { relayRow } from './overlay.mjs'
export { descendants, isAlive, processes, running } from './processes.mjs'
export { scratch, workspace, writeFiles } from './scratch.mjs'
export { cleanEnvironment, KEYS, toolchain } from './toolchain.mjs'
export { until } from './until.mjs'

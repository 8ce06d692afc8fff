// The scripted model as a child process, for tests that are not written in JavaScript.
//
//   node serve.mjs script.mjs                       the module's default export is the script
//   node serve.mjs --eval "(r) => say(r.prompt)"    an expression, with every reply builder in scope
//
// The first line of output is the URL. Each later line is a request as JSON, with `images` as base64, written before
// the request is answered. The process ends when its input closes, and with status 1 when the script throws.

import { pathToFileURL } from 'node:url'
import * as replies from './replies.mjs'
import { startModel } from './server.mjs'

const [source, expression] = process.argv.slice(2)
const script =
  source === '--eval'
    ? new Function(...Object.keys(replies), `return (${expression})`)(...Object.values(replies))
    : (await import(pathToFileURL(source))).default

const model = await startModel((request) => {
  console.log(JSON.stringify({ ...request, images: request.images.map((bytes) => bytes.toString('base64')) }))
  return script(request, replies)
})
console.log(model.url)
process.stdin.on('end', () => process.exit()).resume()

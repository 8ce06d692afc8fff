/** Calls in both directions over a process's IPC. Once the other end is gone, every call rejects. */
export function channel(peer, handlers) {
  const open = new Map()
  let last = 0
  // A message to a process that has just been killed is lost, like everything else in it.
  const send = (message) => peer.send(message, () => {})
  peer.on('message', async ({ id, name, value }) => {
    if (name) return send({ id, value: await handlers[name](value) })
    open.get(id).resolve(value)
    open.delete(id)
  })
  const gone = () => new Error('The process is gone')
  peer.on('disconnect', () => {
    for (const { reject } of open.values()) reject(gone())
  })
  const ask = (name, value) =>
    new Promise((resolve, reject) => {
      if (!peer.connected) return reject(gone())
      open.set(++last, { resolve, reject })
      send({ id: last, name, value })
    })
  return { ask }
}

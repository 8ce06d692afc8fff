// Draws the scripted model's picture: a sun behind a cloud, on a rounded tile of sky.

import { deflateSync } from 'node:zlib'

const mix = (from, to, share) => from.map((value, channel) => value + (to[channel] - value) * share)
const clamp = (value) => Math.min(1, Math.max(0, value))

// Shapes are signed distances in a unit square, which makes edges smooth at any size.
const disc = (x, y, cx, cy, radius) => Math.hypot(x - cx, y - cy) - radius
const box = (x, y, cx, cy, halfWidth, halfHeight, radius) =>
  Math.hypot(Math.max(Math.abs(x - cx) - halfWidth, 0), Math.max(Math.abs(y - cy) - halfHeight, 0)) - radius
const cloud = (x, y) =>
  Math.min(box(x, y, 0.53, 0.65, 0.2, 0, 0.105), disc(x, y, 0.58, 0.54, 0.15), disc(x, y, 0.41, 0.585, 0.1))

function pixel(x, y, size) {
  const inside = (distance) => clamp(0.5 - distance * size)
  const sun = disc(x, y, 0.38, 0.41, 0.17)
  let colour = mix([44, 116, 236], [134, 206, 252], y)
  colour = mix(colour, [255, 244, 200], 0.45 * clamp(1 - sun / 0.14) ** 2)
  colour = mix(colour, mix([255, 226, 96], [255, 164, 48], clamp((y - 0.24) / 0.34)), inside(sun))
  colour = mix(colour, [30, 76, 160], 0.25 * clamp(1 - cloud(x, y - 0.025) / 0.05) ** 2)
  colour = mix(colour, mix([255, 255, 255], [222, 234, 250], clamp((y - 0.45) / 0.3)), inside(cloud(x, y)))
  return [...colour, 255 * inside(box(x, y, 0.5, 0.5, 0.28, 0.28, 0.21))]
}

function crc32(bytes) {
  let crc = ~0
  for (const byte of bytes) {
    crc ^= byte
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0)
  }
  return ~crc >>> 0
}

function chunk(type, data) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)])
  bytes.writeUInt32BE(data.length)
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4)
  return bytes
}

/** A square RGBA PNG. The same size always gives the same bytes. */
export function weatherIcon(size = 256) {
  const stride = 1 + size * 4
  const rows = new Uint8ClampedArray(stride * size)
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) rows.set(pixel((x + 0.5) / size, (y + 0.5) / size, size), y * stride + 1 + x * 4)
  }
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 6, 0, 0, 0])
  header.writeUInt32BE(size, 0)
  header.writeUInt32BE(size, 4)
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', header),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND', Buffer.alloc(0)),
  ])
}

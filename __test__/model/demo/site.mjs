// The files that the demo's members write. The page opens straight from disk.

const DAYS = [
  ['☀', 24, 15],
  ['☁', 22, 14],
  ['☂', 18, 12],
  ['☁', 20, 13],
  ['☀', 25, 16],
]

export function forecast({ days }) {
  const rows = DAYS.map(
    ([sky, high, low], at) => `  { day: '${days[at]}', sky: '${sky}', high: ${high}, low: ${low} },`,
  )
  return `const forecast = [\n${rows.join('\n')}\n]\n`
}

export const STYLE = `body {
  margin: 0;
  min-height: 100vh;
  display: grid;
  place-items: center;
  font-family: system-ui, sans-serif;
  color: #16304f;
  background: linear-gradient(#dcecff, #f8fbff);
}
main { padding: 24px; text-align: center; }
img { width: 128px; height: 128px; }
ol { display: grid; grid-template-columns: repeat(5, 112px); gap: 12px; padding: 0; list-style: none; }
li { display: grid; gap: 8px; padding: 16px; border-radius: 16px; background: #fff; box-shadow: 0 4px 16px #1e4ca01a; }
li span { font-size: 32px; }
`

/** What the first version of the style sheet lacks. */
export const NARROW_STYLE = `@media (max-width: 660px) {
  ol { grid-template-columns: 1fr; }
}
`

const head = (lang, title) => `<!doctype html>
<html lang="${lang}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>`

/** What the repository holds before the council starts. */
export const STARTING_FILES = {
  'index.html': `${head('en', 'Weather')}\n<main>\n  <h1>Coming soon</h1>\n</main>\n</html>\n`,
}

export const page = ({ lang, heading, footnote }) => `${head(lang, heading)}
<link rel="stylesheet" href="style.css">
<main>
  <img src="icon.png" alt="">
  <h1>${heading}</h1>
  <ol></ol>
  <small>${footnote}</small>
</main>
<script src="forecast.js"></script>
<script>
  document.querySelector('ol').innerHTML = forecast
    .map(({ day, sky, high, low }) => \`<li><b>\${day}</b><span>\${sky}</span>\${high}° / \${low}°</li>\`)
    .join('')
</script>
</html>
`

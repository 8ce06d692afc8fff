// Plays one round of the role chain in the real host and photographs it. Run `npm run build` first.
//
//   node scripts/screenshots-chain.mjs         the round, into docs/images
//   node scripts/screenshots-chain.mjs DIR     also the gate, a round in progress and the settings, into DIR

import { join } from 'node:path'
import { APPROVE, FILES, wholeRound } from '../__test__/support/chain.mjs'
import { openPage, startHost, startModel, writeFiles } from '../__test__/support/index.mjs'
import { repository } from '../__test__/support/repository.mjs'
import en from '../locale/en.json' with { type: 'json' }
import zh from '../locale/zh.json' with { type: 'json' }
import { root } from './lib/project.mjs'

const [gallery] = process.argv.slice(2)
const LANGUAGES = {
  zh: { locale: 'zh-CN', title: '角色链（脚本演示）', words: zh.views, host: ['提交', '账号菜单', '设置'] },
  en: { locale: 'en-US', title: 'Scripted demo', words: en.views, host: ['Submit', 'Account menu', 'Settings'] },
}

for (const [
  lang,
  {
    locale,
    title,
    words,
    host: [submit, account, settings],
  },
] of Object.entries(LANGUAGES)) {
  let view
  const shoot = (directory, name) =>
    view.page.screenshot({ path: join(directory, `${name}-${lang}.png`), animations: 'disabled' })
  const review = async (name) => void (gallery && (await shoot(gallery, name)))
  const round = wholeRound(lang, () => review('chain-review'))
  const model = await startModel(round.script, { title })
  const host = await startHost({ model })
  try {
    const { dir } = repository(FILES)
    writeFiles(dir, {
      '.dsh/role-chain.json': { roleModels: { plan: { provider: 'deepseek-official', model: 'deepseek-v4-pro' } } },
    })
    const session = await host.newSession(dir, { agentPreset: 'plan' })
    view = await openPage(host, { session, locale, viewport: { width: 1200, height: 960 } })
    const { page } = view
    await view.send(round.goal)
    await page.getByRole('radio', { name: APPROVE }).click()
    await page.getByRole('tab', { name: words['tab.chat'] }).click()
    await page.getByText(words['chain.asking']).first().waitFor()
    await review('chain-gate')
    await page.getByRole('button', { name: submit }).click()
    await page.getByText(words['chain.result.delivered'], { exact: true }).waitFor({ timeout: 90_000 })
    await page.getByText(words['chain.audit']).scrollIntoViewIfNeeded()
    await shoot(join(root, 'docs/images'), 'chain')
    if (gallery) {
      await page.getByRole('button', { name: account }).click()
      await page.getByRole('menuitem', { name: settings }).click()
      await page.getByText(words['chain.settings']).click()
      await page.getByText(words['chain.enabled']).waitFor()
      await review('chain-settings')
    }
  } finally {
    await Promise.all([view?.close(), host.stop(), model.close()])
  }
}

// A scripted team, held at a moment when its tasks stand in as many ways as they can.

import { part } from '../support/council.mjs'
import { idsOf, teamScript } from '../support/team.mjs'
import { call, hang, say } from './index.mjs'

const LINES = {
  zh: {
    team: ['天气页面', '做一个本周天气的网页：要有预报接口和图标，手机上也要好看。'],
    members: ['接口:后端', '页面:前端', '文档:撰稿'],
    tasks: ['定好预报数据的格式', '写预报接口', '接入空气质量数据', '写页面和样式', '写使用说明', '联调并补上测试'],
    done: '格式定在 `forecast.json`：每天一条，含最高、最低气温和天气代码。',
    working: '接口的骨架已经写好，正在处理时区。',
    question: '温度只显示摄氏度，还是也要华氏度？',
    failure: '空气质量接口需要密钥，项目里没有。',
    mail: '做完后把字段说明发给「文档」。',
  },
  en: {
    team: ['Weather page', 'A page for this week’s weather, with a forecast API and icons. It has to work on a phone.'],
    members: ['api:Back end', 'web:Front end', 'docs:Writer'],
    tasks: [
      'Settle the data format',
      'Write the forecast API',
      'Add air quality',
      'Write the page',
      'Write the guide',
      'Test it end to end',
    ],
    done: 'The format is in `forecast.json`: one entry a day, with the high, the low and a weather code.',
    working: 'The API’s outline is written. Time zones are next.',
    question: 'Celsius only, or Fahrenheit too?',
    failure: 'The air quality service needs a key, and the project has none.',
    mail: 'When you are done, send the field names to docs.',
  },
}
const KINDS = [{ kind: 'codex', model: 'gpt-5.5' }, { kind: 'claude', model: 'claude-sonnet-5' }, {}]
/** Each task's member and dependencies. */
const PLAN = [[2], [0, 't1'], [2, 't1'], [1, 't1'], [2, 't3'], [1, 't2', 't4']]

/** The model's script, the captain's calls, and a last call that leaves a message unread. */
export function teamDemo(lang) {
  const lines = LINES[lang]
  const members = lines.members.map((member) => member.split(':'))
  const script = teamScript((request) => {
    const first = [
      lines.done,
      [say(lines.working), hang()],
      call('team_update_task', { ...idsOf(request), status: 'failed', output: lines.failure }),
      call('team_send', { to: 'captain', content: lines.question }),
    ]
    const task = lines.tasks.indexOf(part(request, 'task'))
    return request.step === 0 ? first[task] : task === 2 ? lines.failure : lines.question
  })
  const calls = [
    ['team_create', { name: lines.team[0], description: lines.team[1] }],
    ...members.map(([name, role], n) => ['team_member_add', { name, role, ...KINDS[n] }]),
    ...PLAN.map(([member, ...dependencies], n) => [
      'team_create_task',
      { subject: lines.tasks[n], assignee: members[member][0], dependencies },
    ]),
  ]
  return { script, calls, mail: ['team_send', { to: members[0][0], content: lines.mail, wait_for_reply: false }] }
}

// Everything that the demo's model says, in both languages.

export const ENGLISH = {
  label: '[Scripted]',
  site: {
    lang: 'en',
    heading: 'This week’s weather',
    footnote: 'Made-up figures, from a scripted demo.',
    days: ['Mon', 'Tue', 'Wed', 'Thu', 'Fri'],
  },
  solo: 'No model key is set, so I only know one script. Switch this session to council mode and ask again.',
  unknown: 'The script has no line for this.',
  delegating:
    'No model key is set, so whatever you ask, the council builds a small weather page. Watch it in the Group chat tab.',
  finished: 'The weather page passed review. Open `index.html` in the workspace to see it.',
  unfinished: 'The run ended without every task accepted. The Group chat tab shows why.',
  planning: 'The icon, the data and the styles do not depend on each other, so they can start together.',
  summary: 'Build a weather page: icon, data and styles at the same time, then the page that uses all three.',
  looking: 'First I will see what is in the workspace.',
  reviewing: 'I will check the files rather than take the report’s word.',
  reworking: 'The reviewer is right: five columns overflow a phone. I will stack them on narrow screens.',
  reworked: 'Added a rule to `style.css` that puts the cards in one column below 660 px.',
  tasks: {
    icon: {
      task: 'Draw the page’s icon: a sun behind a cloud, on a rounded blue tile.',
      pass: 'A sun behind a cloud on blue, as asked.',
    },
    data: {
      task: 'Write forecast.js, which defines `forecast`: five days, each with its sky, high and low.',
      writing: 'Now the five days, as a plain script so that the page works without a server.',
      report: 'Wrote `forecast.js`. It defines `forecast`, five entries of `{day, sky, high, low}` in °C.',
      pass: 'forecast.js has all five days.',
      fail: 'forecast.js does not have five days.',
    },
    style: {
      task: 'Write style.css: a card for each day, readable on a desktop and on a phone.',
      writing: 'Now the styles: a pale sky behind a row of white cards.',
      report: 'Wrote `style.css`: a centred layout with five cards in a row.',
      pass: 'The cards now fit both a desktop and a phone.',
      fail: 'style.css has five fixed columns and no rule for narrow screens, so it overflows a phone. Add one.',
    },
    page: {
      task: 'Write index.html from forecast.js and style.css, and copy the icon to icon.png beside it.',
      writing: 'The data, the styles and the icon have been accepted. Now the page that joins them.',
      report: 'Wrote `index.html` and copied the icon to `icon.png`. The page draws a card for each day.',
      pass: 'The page and all three files that it loads are there.',
      fail: 'index.html, or a file that it loads, is missing.',
    },
  },
}

export const CHINESE = {
  label: '[脚本演示]',
  site: {
    lang: 'zh-CN',
    heading: '本周天气',
    footnote: '数据是虚构的，来自脚本演示。',
    days: ['周一', '周二', '周三', '周四', '周五'],
  },
  solo: '没有设置模型密钥，我只会一段脚本。请把本会话切换到小组模式，再发一次。',
  unknown: '脚本里没有这一步的台词。',
  delegating: '没有设置模型密钥，所以不论你提什么需求，小组都会做一个天气小页面。可以在「群聊」标签页里看过程。',
  finished: '天气页面已通过验收。打开工作区里的 `index.html` 就能看到。',
  unfinished: '本轮结束了，但有任务没有通过验收。原因见「群聊」标签页。',
  planning: '图标、数据和样式互不依赖，可以同时开工。',
  summary: '做一个天气页面：图标、数据、样式同时进行，最后把三者组装成页面。',
  looking: '先看看工作区里有什么。',
  reviewing: '不只看汇报，我直接检查文件。',
  reworking: '审校说得对，五列在手机上会溢出。我改成窄屏时纵向排列。',
  reworked: '已在 `style.css` 里加了一条规则：宽度小于 660 px 时，卡片排成一列。',
  tasks: {
    icon: {
      task: '画页面图标：蓝色圆角底，太阳从云后露出来。',
      pass: '蓝底、太阳和云都有，符合要求。',
    },
    data: {
      task: '编写 forecast.js，定义 `forecast`：五天的天气、最高温和最低温。',
      writing: '现在写五天的数据。用普通脚本，页面不需要服务器也能打开。',
      report: '已写好 `forecast.js`，其中的 `forecast` 有五项 `{day, sky, high, low}`，单位是摄氏度。',
      pass: 'forecast.js 里五天的数据齐全。',
      fail: 'forecast.js 里不是五天的数据。',
    },
    style: {
      task: '编写 style.css：每天一张卡片，在电脑和手机上都要好读。',
      writing: '现在写样式：浅蓝色背景，一排白色卡片。',
      report: '已写好 `style.css`：整体居中，五张卡片排成一行。',
      pass: '现在卡片在电脑和手机上都排得下。',
      fail: 'style.css 固定排五列，没有窄屏规则，在手机上会溢出。请补上。',
    },
    page: {
      task: '用 forecast.js 和 style.css 编写 index.html，并把图标复制为同目录下的 icon.png。',
      writing: '数据、样式和图标都已通过验收，现在把它们组装成页面。',
      report: '已写好 `index.html`，图标已复制为 `icon.png`。页面为每一天画一张卡片。',
      pass: '页面和它引用的三个文件都在。',
      fail: '缺少 index.html 或它引用的文件。',
    },
  },
}

import type { Translation } from './translation.ts';

export const en = {
  failure: {
    open: 'Open it',
    inDoubt: 'No answer came, so this may or may not have been recorded. Try again: it will not be done twice.',
    /** These replace the server's own sentence in every language, since that one speaks to a program. */
    code: {
      NO_ANSWER: 'The server cannot be reached.',
      ALREADY_RECEIVED: 'The server received this, but its answer was lost. The page shows how things stand now.',
      ALREADY_DECIDED: 'You have already decided this.',
      SIGN_IN_REQUIRED: 'It matters who decides this. Sign in with your company account.',
      LAST_ADMIN: 'That would leave nobody to manage access. First give someone an admin key that does not expire.',
      IN_SETTINGS: 'The server’s settings name this channel or address. Take it out of them first.',
      STALE_REVISION: 'Someone else edited this while you were reading it. Look at it again before you decide.',
      CUSTOMER_WROTE: 'The customer has written again. Read their message on the request before you decide.',
      APPROVAL_SETTLED: 'Someone else got there first, or the time ran out. Yours was not recorded.',
      INTERRUPT_CLOSED: 'Someone else got there first, or the time ran out. Yours was not recorded.',
      OUTCOME_KNOWN: 'Someone else got there first. Yours was not recorded.',
      HANDOFF_RELEASED: 'This handoff has been closed. Yours was not recorded.',
    },
    /** These come before a sentence of the server that has no translation. */
    status: {
      http400: 'The request is not valid.',
      http401: 'You are no longer signed in.',
      http403: 'You may not do this.',
      http404: 'It does not exist, or has been deleted.',
      http409: 'This cannot be done as things stand.',
      http413: 'It is too large.',
      http429: 'There are too many requests. Try again in a moment.',
      http500: 'The server has failed. Try again in a moment.',
    },
  },
};

export const zh: Translation<typeof en> = {
  failure: {
    open: '打开查看',
    inDoubt: '没有收到答复，无法确定是否已记录。请重试，不会重复执行。',
    code: {
      NO_ANSWER: '无法连接服务器。',
      ALREADY_RECEIVED: '服务器已收到此操作，但答复丢失了。页面显示的是最新状态。',
      ALREADY_DECIDED: '你已处理过此事项。',
      SIGN_IN_REQUIRED: '此事项对审批人身份有要求，请使用公司账号登录。',
      LAST_ADMIN: '这样将无人可以管理权限。请先为某人创建永久有效的管理员密钥。',
      IN_SETTINGS: '该频道或邮箱由服务器设置指定，请先从设置中移除。',
      STALE_REVISION: '在你查看期间有人修改了内容，请重新核对后再决定。',
      CUSTOMER_WROTE: '客户又发来了消息，请在申请页面阅读后再决定。',
      APPROVAL_SETTLED: '已有人先行处理，或已超时。你的操作未被记录。',
      INTERRUPT_CLOSED: '已有人先行处理，或已超时。你的操作未被记录。',
      OUTCOME_KNOWN: '已有人先行处理。你的操作未被记录。',
      HANDOFF_RELEASED: '此转人工事项已结束。你的操作未被记录。',
    },
    status: {
      http400: '请求无效。',
      http401: '登录已失效，请重新登录。',
      http403: '你无权执行此操作。',
      http404: '该内容不存在，或已被删除。',
      http409: '当前状态下无法执行此操作。',
      http413: '内容过大。',
      http429: '请求过于频繁，请稍后重试。',
      http500: '服务器出错，请稍后重试。',
    },
  },
};

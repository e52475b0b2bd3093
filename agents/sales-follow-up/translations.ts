// What sales staff read of these agents, in Chinese.
import type { Translations } from 'holdpoint';

export const translations: Translations = {
  zh: {
    'What did the client reply?': '客户是如何回复的？',
    send_email: '发送邮件',
    create_task: '创建任务',
    log_activity: '记录跟进',
    'Client id': '客户编号',
    To: '收件人',
    Subject: '主题',
    Text: '正文',
    'No mail server is set up.': '尚未配置邮件服务器。',
    "That is no longer the client's address.": '该地址已不是客户的邮箱。',
    'The client\'s record no longer allows "{...action}".': '客户记录已不允许“{...action}”。',
  },
};

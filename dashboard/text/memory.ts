import type { Translation } from './translation.ts';

export const en = {
  memory: {
    vector: 'Recall searches by meaning, with {{model}}.',
    no_embedding_model: 'Recall searches by text, because no embedding model is set.',
    no_pgvector: 'Recall searches by text, because the database cannot use pgvector.',
    content: 'Remembered',
    kind: 'Kind',
    fact: 'Profile fact',
    note: 'Note',
    written: 'Written',
    expires: 'Expires',
    never: 'Never',
    none: 'Nothing is remembered yet',
    noneHint: 'The facts and notes that agents keep about users appear here.',
    nameUser: 'Type a user to see what is remembered of them',
    delete: 'Delete',
    deleteTitle: 'Delete this memory of {{user}}?',
    deleteHint: 'Agents will no longer find it. Runs that have already read it keep their records.',
  },
};

export const zh: Translation<typeof en> = {
  memory: {
    vector: '当前使用 {{model}} 按语义检索。',
    no_embedding_model: '未设置嵌入模型，当前按文本检索。',
    no_pgvector: '数据库无法使用 pgvector，当前按文本检索。',
    content: '内容',
    kind: '类型',
    fact: '用户档案',
    note: '笔记',
    written: '写入时间',
    expires: '过期时间',
    never: '永不过期',
    none: '暂无记忆',
    noneHint: '智能体保存的用户档案和笔记会显示在这里。',
    nameUser: '输入用户以查看其记忆',
    delete: '删除',
    deleteTitle: '删除 {{user}} 的这条记忆？',
    deleteHint: '删除后智能体将无法再查到它。已读取过它的运行仍会保留记录。',
  },
};

import type { Client } from './crm.ts';

/** In the order in which they are tried. */
export const TEMPLATES = ['opening', 'reminder', 'farewell'] as const;
export type Template = (typeof TEMPLATES)[number];

type Letter = { subject: string; text: string };

const english = ({ name, company }: Client, headline?: string): Record<Template, Letter> => {
  const hello = `Hello ${name},\n\n${headline ? `I saw the news: "${headline}". ` : ''}`;
  return {
    opening: { subject: `Next steps for ${company}`, text: `${hello}Would you have 20 minutes to talk this week?` },
    reminder: { subject: 'One quick question', text: `${hello}Is this still of interest? One line is enough.` },
    farewell: { subject: 'Shall I leave it here?', text: `${hello}If the time is not right, I will leave it here.` },
  };
};

const chinese = ({ name, company }: Client, headline?: string): Record<Template, Letter> => {
  const hello = `${name}，您好：\n\n${headline ? `看到新闻“${headline}”。` : ''}`;
  return {
    opening: { subject: `与${company}的下一步合作`, text: `${hello}本周是否方便安排 20 分钟沟通？` },
    reminder: { subject: '想跟您确认一下', text: `${hello}请问您是否仍有兴趣？简单回复一句即可。` },
    farewell: { subject: '是否先告一段落？', text: `${hello}如果目前时机不合适，我就先不打扰了。` },
  };
};

/** No word of it is the model's, so a model cannot promise a price or make up a fact. */
export function letterFor(client: Client, template: Template, headline?: string): Letter {
  return (/^zh\b/i.test(client.language ?? '') ? chinese : english)(client, headline)[template];
}

import i18next from 'i18next';
import { initReactI18next } from 'react-i18next';
import * as administration from './administration.ts';
import * as agents from './agents.ts';
import * as approvals from './approvals.ts';
import * as common from './common.ts';
import * as failures from './failures.ts';
import * as ledger from './ledger.ts';
import * as memory from './memory.ts';
import * as numbers from './numbers.ts';
import * as overview from './overview.ts';
import * as people from './people.ts';
import * as runs from './runs.ts';
import * as search from './search.ts';

const en = {
  ...common.en,
  ...failures.en,
  ...approvals.en,
  ...runs.en,
  ...search.en,
  ...agents.en,
  ...ledger.en,
  ...memory.en,
  ...numbers.en,
  ...overview.en,
  ...people.en,
  ...administration.en,
};
const zh = {
  ...common.zh,
  ...failures.zh,
  ...approvals.zh,
  ...runs.zh,
  ...search.zh,
  ...agents.zh,
  ...ledger.zh,
  ...memory.zh,
  ...numbers.zh,
  ...overview.zh,
  ...people.zh,
  ...administration.zh,
};

export type Text = typeof en;

declare module 'i18next' {
  interface CustomTypeOptions {
    resources: { translation: Text };
  }
}

const CHOICE = 'holdpoint-language';

export async function startTranslating(): Promise<void> {
  i18next.on('languageChanged', (language) => (document.documentElement.lang = language));
  await i18next.use(initReactI18next).init({
    lng: (localStorage.getItem(CHOICE) ?? navigator.language).startsWith('zh') ? 'zh-CN' : 'en',
    resources: { en: { translation: en }, 'zh-CN': { translation: zh } },
    // React escapes what it draws.
    interpolation: { escapeValue: false },
  });
}

export function chooseLanguage(language: 'en' | 'zh-CN'): void {
  localStorage.setItem(CHOICE, language);
  void i18next.changeLanguage(language);
}

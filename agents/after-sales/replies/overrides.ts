// The option `replies`. It is checked at the start, so that a slip in it never reaches a customer.
import { closest } from 'fastest-levenshtein';
import { z } from 'holdpoint';
import { english, type Sentences } from './english.ts';

/** By language tag, such as `en` or `pt-BR`, the sentences to use in place of the built-in ones. */
export type ReplyOverrides = Record<string, Partial<Sentences>>;

const isSentence = (name: string): name is keyof Sentences => Object.hasOwn(english, name);

const TAG = /\{\{[^{}]+\}\}/g;
const tagsOf = (template: string): string[] => (template.match(TAG) ?? []).map((tag) => tag.replaceAll(' ', ''));

function faultOf(name: string, template: string): string | undefined {
  if (!isSentence(name)) return `There is no such sentence. Did you mean "${closest(name, Object.keys(english))}"?`;
  if (/[{}]/.test(template.replaceAll(TAG, ''))) return 'Write a fact in double braces, as in {{order}}.';
  const [given, tags] = [new Set(tagsOf(english[name])), tagsOf(template)];
  const unknown = tags.find((tag) => !given.has(tag));
  if (unknown) return `It cannot use ${unknown}. It is given ${[...given].join(', ') || 'no facts'}.`;
  const missing = name.startsWith('confirm') && [...given].find((tag) => !tags.includes(tag));
  return missing ? `It must show ${missing}, since that is what the customer agrees to.` : undefined;
}

function isLanguageTag(tag: string): boolean {
  try {
    return Intl.NumberFormat.supportedLocalesOf(tag).length > 0;
  } catch {
    return false;
  }
}

export const replyOverridesSchema = z
  .record(z.string(), z.record(z.string(), z.string().trim().min(1)))
  .superRefine((languages, context) => {
    for (const [language, sentences] of Object.entries(languages)) {
      if (!isLanguageTag(language))
        context.addIssue({
          code: 'custom',
          path: [language],
          message: 'Expected a language tag, such as "de" or "pt-BR".',
        });
      for (const [name, template] of Object.entries(sentences)) {
        const message = faultOf(name, template);
        if (message) context.addIssue({ code: 'custom', path: [language, name], message });
      }
    }
  });

// Every word that a customer reads is written here and filled in from facts. A model writes none of it.
import type { Language } from '../reader/reading.ts';
import { chinese } from './chinese.ts';
import { english } from './english.ts';

export type Replies = typeof english;

export const repliesIn = (language: Language): Replies => (language === 'zh' ? chinese : english);

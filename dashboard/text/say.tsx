import { createContext, use, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { AgentView } from '../../api/types.ts';
import { SERVER_PHRASES } from '../../graph/server-phrases.ts';
import { translate, type Phrases } from '../../graph/translate.ts';
import { useAgents } from '../http/use-agents.ts';

/** Puts what an agent or the server wrote into the reader's language, as far as it has been translated. */
export type Say = (text: string) => string;

const Speaker = createContext<AgentView[]>([]);

export function sayWith(versions: AgentView[], language: string): Say {
  const lists = [SERVER_PHRASES, ...versions.map(({ translations }) => translations)];
  const tags = [new Intl.Locale(language).language, language];
  const phrases = Object.assign({}, ...lists.flatMap((list) => tags.map((tag) => list[tag]))) as Phrases;
  return (text) => translate(text, phrases);
}

function useVersions(): (agent: string | undefined) => AgentView[] {
  const agents = useAgents().data?.data ?? [];
  return (agent) => agents.filter(({ name }) => name === agent).toSorted((one, other) => one.version - other.version);
}

/** Within this, `useSay` knows the agent's translations too. */
export function WordsOf({ agent, children }: { agent: string | undefined; children: ReactNode }): ReactNode {
  return <Speaker value={useVersions()(agent)}>{children}</Speaker>;
}

export function useSay(): Say {
  return sayWith(use(Speaker), useTranslation().i18n.language);
}

/** For a list that has several agents in it. */
export function useSayFor(): (agent: string) => Say {
  const { language } = useTranslation().i18n;
  const versionsOf = useVersions();
  return (agent) => sayWith(versionsOf(agent), language);
}

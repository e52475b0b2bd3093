import { useTranslation } from 'react-i18next';
import { useSearchParams } from 'react-router';
import type { AgentView } from '../../api/types.ts';
import type { Run, Submission } from '../../client/index.ts';
import { holdpoint } from '../http/client.ts';
import { useDraft } from '../http/use-draft.ts';
import { useWrite, type Write } from '../http/use-write.tsx';
import { useProgress, type Progress } from '../run/use-progress.ts';
import { useStream } from './use-stream.ts';

type Start = (content: Pick<Submission, 'input' | 'message'>) => Promise<Run>;

export interface Playground {
  /** Of the latest run. */
  progress: Progress | undefined;
  /** What the model has said so far, while it speaks. */
  draft: string;
  isBusy: boolean;
  /** Takes a function, so that a form that cannot be read fails as a refused run does. */
  submit: Write<(start: Start) => Promise<Run>>;
  startOver: () => void;
}

/** The latest run is in the URL, and the browser keeps it too, so a conversation is still there after a visit to another page. */
export function usePlayground({ name, conversationField }: AgentView, userId: string): Playground {
  const { t } = useTranslation();
  const [params, setParams] = useSearchParams();
  const latest = useDraft(`playground run ${name}`);
  const runId = params.get('run') ?? (latest.value || null);
  const { data: progress, isLoading } = useProgress(runId);
  const run = progress?.run;
  const thread = conversationField && run ? { threadId: run.threadId, userId: run.userId } : { userId: userId || null };
  const submit = useWrite({
    about: t('section.playground'),
    action: (send: (start: Start) => Promise<Run>) =>
      send((content) => holdpoint.runs.submit({ agent: name, ...thread, ...content })),
    onDone({ id }) {
      latest.set(id);
      // Someone who has moved on is not brought back.
      if (location.pathname === '/playground' && location.search.slice(1) === String(params))
        setParams({ agent: name, run: id }, { replace: true });
    },
  });

  return {
    progress,
    draft: useStream(runId),
    isBusy: submit.isPending || isLoading || run?.status === 'queued' || run?.status === 'running',
    submit,
    startOver() {
      submit.reset();
      latest.set('');
      setParams({ agent: name });
    },
  };
}

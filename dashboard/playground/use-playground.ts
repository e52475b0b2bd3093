import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { useSearchParams } from 'react-router';
import type { AgentView } from '../../api/types.ts';
import type { Run, Submission } from '../../client/index.ts';
import { holdpoint } from '../http/client.ts';
import { useProgress, type Progress } from '../run/use-progress.ts';
import { useStream } from './use-stream.ts';

export interface Playground {
  /** Of the latest run. */
  progress: Progress | undefined;
  /** What the model has said so far, while it speaks. */
  draft: string;
  isBusy: boolean;
  /** Takes a function, so that a form that cannot be read fails as a refused run does. */
  submit: UseMutationResult<Run, Error, () => Pick<Submission, 'input' | 'message'>>;
  startOver: () => void;
}

/** The latest run is in the URL, so a conversation survives a reload or a visit to another page. */
export function usePlayground({ name, conversationField }: AgentView, userId: string): Playground {
  const [params, setParams] = useSearchParams();
  const runId = params.get('run');
  const { data: progress, isLoading } = useProgress(runId);
  const run = progress?.run;
  const submit: Playground['submit'] = useMutation({
    mutationFn(content) {
      const thread =
        conversationField && run ? { threadId: run.threadId, userId: run.userId } : { userId: userId || null };
      return holdpoint.runs.submit({ agent: name, ...thread, ...content() });
    },
    onSuccess: ({ id }) => setParams({ agent: name, run: id }, { replace: true }),
  });

  return {
    progress,
    draft: useStream(runId),
    isBusy: submit.isPending || isLoading || run?.status === 'queued' || run?.status === 'running',
    submit,
    startOver() {
      submit.reset();
      setParams({ agent: name });
    },
  };
}

import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { useSay } from '../text/say.tsx';
import { explain, ShownFailure } from '../ui/failure.tsx';
import { dismiss, useAnnounce } from '../ui/use-announce.tsx';

/** A failure that was on the screen for less than this has not been read. */
const GLANCE_MS = 1500;

interface Options<Given, Result> {
  /** Names what was tried, for someone who is by then looking at something else. */
  about: string;
  action: (given: Given) => Promise<Result>;
  onDone?: ((result: Result, given: Given) => void) | undefined;
  /** The failure is shown in a dialog, which nobody leaves without seeing it. */
  isModal?: boolean;
}

export interface Write<Given> {
  send: (given: Given) => void;
  isPending: boolean;
  /** For the caller to show. */
  error: Error | null;
  reset: () => void;
}

/** A change that a person asks for. If it fails when they have moved on, a notice says so until they close it. */
export function useWrite<Given = void, Result = unknown>(options: Options<Given, Result>): Write<Given> {
  const { about, action, onDone, isModal } = options;
  const say = useSay();
  const announce = useAnnounce();
  const { mutateAsync, isPending, error, reset } = useMutation({ mutationFn: action, onSuccess: onDone });
  const isShown = useRef(false);
  const onLeaving = useRef<() => void>(undefined);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
      onLeaving.current?.();
    };
  }, []);

  function send(given: Given): void {
    if (isPending) return;
    const subject = { about, place: location.pathname + location.search };
    onLeaving.current = undefined;
    dismiss(subject);
    mutateAsync(given).catch((failure: Error) => {
      const failedAt = Date.now();
      const tell = (): void => announce(subject, explain(failure, say));
      if (!isShown.current) tell();
      else if (!isModal && !(failure instanceof ShownFailure))
        onLeaving.current = () => Date.now() - failedAt < GLANCE_MS && tell();
    });
  }
  return { send, isPending, error, reset };
}

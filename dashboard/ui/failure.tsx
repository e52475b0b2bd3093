import { Alert } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import i18next, { t } from 'i18next';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../../client/index.ts';
import { isInDoubt } from '../http/keyed-transport.ts';
import { en } from '../text/failures.ts';
import { sayWith, useSay, type Say } from '../text/say.tsx';

/** A failure that a form shows beside its fields. */
export class ShownFailure extends Error {}

const isIn = <Texts extends object>(texts: Texts, key: PropertyKey): key is keyof Texts => Object.hasOwn(texts, key);

/** In the reader's language. A sentence of the server that has no translation follows one that has. */
export function explain(error: Error, say: Say = sayWith([], i18next.language)): string {
  if (!(error instanceof ApiError)) return error.message;
  const { code, message, status = 500 } = error;
  if (isInDoubt(error)) return t('failure.inDoubt');
  if (isIn(en.failure.code, code)) return t(`failure.code.${code}`);
  const said = say(message);
  if (said !== message || i18next.language === 'en') return said;
  const kind = `http${status}`;
  return `${t(`failure.status.${isIn(en.failure.status, kind) ? kind : 'http500'}`)}\n${message}`;
}

export function Failure({ error, children }: { error: Error | null; children?: ReactNode }): ReactNode {
  const say = useSay();
  if (!error || error instanceof ShownFailure) return null;
  return (
    <Alert color="red" icon={<CircleAlert size={18} />}>
      <div className="prose">{explain(error, say)}</div>
      {children}
    </Alert>
  );
}

/** Bad news stays until it is closed. */
export function notify(message: string, color = 'teal'): void {
  const closeButtonProps = { 'aria-label': t('common.close') };
  notifications.show({ message, color, closeButtonProps, autoClose: color === 'teal' ? undefined : false });
}

export function notifyFailure(error: Error): void {
  notify(explain(error), 'red');
}

import { Button } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { transport } from '../http/client.ts';
import { Dialog } from './dialog.tsx';

interface Props {
  /** What is deleted, as a path below `/v1`. */
  path: string;
  verb: string;
  title: string;
  children: ReactNode;
}

/** Asks first, in a dialog with this title and these children. */
export function DeleteButton({ path, ...dialog }: Props): ReactNode {
  const [isAsking, { open, close }] = useDisclosure();
  const action = (): Promise<unknown> => transport.json({ method: 'DELETE', path });
  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        {dialog.verb}
      </Button>
      {isAsking && <Dialog {...dialog} action={action} onClose={close} isDestructive />}
    </>
  );
}

import { Button, Group, Modal } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useWrite } from '../http/use-write.tsx';
import { Failure } from './failure.tsx';
import { Form } from './form.tsx';

interface Props<Result> {
  title: string;
  /** Names it in the notice of a failure that comes after it was closed. The default is the title. */
  about?: string;
  /** The label of the button that does it. */
  verb: string;
  action: () => Promise<Result>;
  onDone?: (result: Result) => void;
  onClose: () => void;
  isDestructive?: boolean;
  /** It cannot be done yet. */
  isDisabled?: boolean;
  isWide?: boolean;
  children: ReactNode;
}

/** Asks before it acts. It stays open, with what was typed, on a refusal and on a stray click. */
export function Dialog<Result>({
  title,
  about = title,
  verb,
  action,
  onDone,
  onClose,
  isDestructive,
  isDisabled,
  isWide,
  children,
}: Props<Result>): ReactNode {
  const { t } = useTranslation();
  const act = useWrite({
    about,
    action,
    isModal: true,
    onDone(result: Result) {
      onClose();
      onDone?.(result);
    },
  });

  return (
    <Modal
      opened
      title={title}
      onClose={onClose}
      closeOnClickOutside={false}
      size={isWide ? 'xl' : 'md'}
      closeButtonProps={{ 'aria-label': t('common.close') }}
    >
      <Form onSubmit={() => act.send()}>
        {children}
        <Failure error={act.error} />
        <Group justify="end" gap="xs" mt="xs">
          <Button variant="default" onClick={onClose}>
            {t('common.back')}
          </Button>
          <Button
            type="submit"
            color={isDestructive ? 'red.9' : undefined}
            loading={act.isPending}
            disabled={isDisabled}
          >
            {verb}
          </Button>
        </Group>
      </Form>
    </Modal>
  );
}

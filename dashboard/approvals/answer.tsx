import { Box, Button, Checkbox, Group, Text, Textarea } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun } from '../../client/index.ts';
import { isPlainObject } from '../../graph/json.ts';
import { parseJson } from '../forms/fields.ts';
import { holdpoint } from '../http/client.ts';
import { useMay } from '../shell/session.ts';
import { notifyFailure } from '../ui/failure.tsx';
import { Form } from '../ui/form.tsx';
import { PlainValue } from '../ui/values.tsx';

/** A question can be any value. This is its sentence, if it has one. */
export function questionText(value: unknown): string | undefined {
  const wording = isPlainObject(value) ? value.question : value;
  return typeof wording === 'string' ? wording : undefined;
}

export function Answer({ runId, question }: { runId: string; question: ListedRun['interrupts'][number] }): ReactNode {
  const { t } = useTranslation();
  const mayAnswer = useMay('answer');
  const [text, setText] = useInputState('');
  const [isJson, setIsJson] = useInputState(false);
  const answer = useMutation({
    mutationFn: (given: boolean | undefined) =>
      holdpoint.runs.resume(runId, {
        interruptId: question.id,
        value: given ?? (isJson ? parseJson(text, t('question.answer')) : text),
      }),
    // The form is gone by then if someone else has answered.
    onError: notifyFailure,
  });

  return (
    <Form onSubmit={() => answer.mutate(undefined)}>
      <Box className="prose" fw={500}>
        <PlainValue value={question.value} />
      </Box>
      {question.to === 'user' && <Text c="dimmed">{t('question.toCustomer')}</Text>}
      {mayAnswer && (
        <>
          <Textarea label={t('question.answer')} required autosize value={text} onChange={setText} />
          <Group gap="xs">
            <Button type="submit" loading={answer.isPending}>
              {t('common.send')}
            </Button>
            <Button variant="default" disabled={answer.isPending} onClick={() => answer.mutate(true)}>
              {t('common.yes')}
            </Button>
            <Button variant="default" disabled={answer.isPending} onClick={() => answer.mutate(false)}>
              {t('common.no')}
            </Button>
            <Checkbox ml="auto" size="xs" label={t('question.asJson')} checked={isJson} onChange={setIsJson} />
          </Group>
        </>
      )}
    </Form>
  );
}

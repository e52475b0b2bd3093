import { Box, Button, Checkbox, Group, Stack, Text } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun } from '../../client/index.ts';
import { isPlainObject } from '../../graph/json.ts';
import { parseJson } from '../forms/fields.ts';
import { useRequiredText } from '../forms/use-required-text.tsx';
import { holdpoint } from '../http/client.ts';
import { useWrite } from '../http/use-write.tsx';
import { useMay } from '../shell/session.ts';
import { useSay } from '../text/say.tsx';
import { Failure } from '../ui/failure.tsx';
import { Form } from '../ui/form.tsx';
import { PlainValue } from '../ui/values.tsx';

/** A question can be any value. This is its sentence, if it has one. */
export function questionText(value: unknown): string | undefined {
  const wording = isPlainObject(value) ? value.question : value;
  return typeof wording === 'string' ? wording : undefined;
}

export function Question({ value }: { value: unknown }): ReactNode {
  const say = useSay();
  const text = questionText(value);
  const details = isPlainObject(value) ? Object.entries(value).filter(([name]) => name !== 'question') : [];
  return (
    <Stack gap={6} className="prose">
      <Box fw={500}>{text === undefined ? <PlainValue value={value} /> : say(text)}</Box>
      {text !== undefined && details.length > 0 && <PlainValue value={Object.fromEntries(details)} />}
    </Stack>
  );
}

export function Answer({ runId, question }: { runId: string; question: ListedRun['interrupts'][number] }): ReactNode {
  const { t } = useTranslation();
  const say = useSay();
  const mayAnswer = useMay('answer');
  const text = useRequiredText(`answer ${question.id}`, t('question.needsAnswer'), { label: t('question.answer') });
  const [isJson, setIsJson] = useInputState(false);
  const resume = (value: unknown): Promise<unknown> =>
    holdpoint.runs.resume(runId, { interruptId: question.id, value });
  const answer = useWrite({
    about: say(questionText(question.value) ?? t('question.question')),
    action: (given: boolean | undefined) =>
      given === undefined
        ? text.submit((typed) => resume(isJson ? parseJson(typed, t('question.answer')) : typed))
        : resume(given),
  });

  return (
    <Form onSubmit={() => answer.send(undefined)}>
      <Question value={question.value} />
      {question.to === 'user' && <Text c="dimmed">{t('question.toCustomer')}</Text>}
      {mayAnswer && (
        <>
          {text.control}
          <Failure error={answer.error} />
          <Group gap="xs">
            <Button type="submit" loading={answer.isPending}>
              {t('common.send')}
            </Button>
            <Button variant="default" disabled={answer.isPending} onClick={() => answer.send(true)}>
              {t('common.yes')}
            </Button>
            <Button variant="default" disabled={answer.isPending} onClick={() => answer.send(false)}>
              {t('common.no')}
            </Button>
            <Checkbox ml="auto" size="xs" label={t('question.asJson')} checked={isJson} onChange={setIsJson} />
          </Group>
        </>
      )}
    </Form>
  );
}

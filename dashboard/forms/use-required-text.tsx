import { Textarea, type TextareaProps } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useDraft } from '../http/use-draft.ts';
import { ShownFailure } from '../ui/failure.tsx';
import { ANNOUNCED } from './schema-form.tsx';

interface RequiredText {
  control: ReactNode;
  isTyped: boolean;
  /** Sends the text, and then forgets it. If it is blank, says so beside the field instead. */
  submit: <Result>(send: (text: string) => Promise<Result>) => Promise<Result>;
}

/** A reason, a reply or an answer. The browser's own `required` takes spaces, and speaks the browser's language. */
export function useRequiredText(
  name: string,
  ifBlank: string,
  props: TextareaProps & { 'data-autofocus'?: true },
): RequiredText {
  const { value, onChange, drop } = useDraft(name);
  const [wasBlank, setWasBlank] = useState(false);
  const isBlank = !value.trim();
  return {
    control: (
      <Textarea
        autosize
        maxRows={6}
        {...props}
        value={value}
        onChange={onChange}
        error={wasBlank && isBlank && ifBlank}
        errorProps={ANNOUNCED}
        aria-required
      />
    ),
    isTyped: !isBlank,
    async submit(send) {
      setWasBlank(isBlank);
      if (isBlank) throw new ShownFailure(ifBlank);
      const result = await send(value);
      drop(value);
      return result;
    },
  };
}

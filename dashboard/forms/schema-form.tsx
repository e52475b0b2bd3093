import { NativeSelect, NumberInput, Textarea, TextInput } from '@mantine/core';
import { useMap } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { decimalsOf, humanize } from '../ui/format.ts';
import { isRecord } from '../ui/values.tsx';
import { fieldsOf, textFor, valuesOf, type Field } from './fields.ts';

interface Options {
  initial?: unknown;
  /** Makes `amount` a sum in this currency: typed in whole units, and read in the smallest. */
  currency?: string;
}

interface SchemaForm {
  controls: ReactNode[];
  /** Throws if a field that takes JSON holds something else. The server checks the rest. */
  read: () => Record<string, unknown>;
}

export function useSchemaForm(schema: Record<string, unknown>, { initial, currency }: Options = {}): SchemaForm {
  const typed = useMap<string, string>();
  const fields = fieldsOf(schema);
  const controls = fields.map((field) => {
    const text = typed.get(field.name) ?? textFor(field, isRecord(initial) ? initial[field.name] : undefined);
    const props = { field, text, onType: (next: string) => void typed.set(field.name, next) };
    return currency && field.name === 'amount' ? (
      <Sum key={field.name} {...props} currency={currency} />
    ) : (
      <Control key={field.name} {...props} />
    );
  });
  return { controls, read: () => valuesOf(fields, initial, typed) };
}

interface Props {
  field: Field;
  text: string;
  onType: (text: string) => void;
}

function Control({ field, text, onType }: Props): ReactNode {
  const { t } = useTranslation();
  const shared = {
    label: humanize(field.name),
    description: field.description,
    withAsterisk: field.isRequired,
    value: text,
    onChange: ({ target }: { target: { value: string } }) => onType(target.value),
  };
  const placeholder = textFor(field, field.fallback);
  const unset = { value: '', label: placeholder && t('common.byDefault', { value: placeholder }) };

  switch (field.kind) {
    case 'text':
      return <Textarea {...shared} placeholder={placeholder} autosize maxRows={6} />;
    case 'number':
      return <TextInput {...shared} placeholder={placeholder} type="number" step="any" />;
    case 'choice':
      return <NativeSelect {...shared} data={[unset, ...field.choices.filter(Boolean)]} />;
    case 'boolean':
      return (
        <NativeSelect
          {...shared}
          data={[unset, { value: 'true', label: t('common.yes') }, { value: 'false', label: t('common.no') }]}
        />
      );
    case 'json':
      return <JsonField {...shared} placeholder={placeholder || 'JSON'} />;
  }
}

function Sum({ text, onType, currency }: Props & { currency: string }): ReactNode {
  const { t } = useTranslation();
  const decimals = decimalsOf(currency);
  return (
    <NumberInput
      label={`${t('approval.amount')} (${currency})`}
      defaultValue={Number(text) / 10 ** decimals}
      onValueChange={({ floatValue }) =>
        onType(floatValue === undefined ? '' : String(Math.round(floatValue * 10 ** decimals)))
      }
      decimalScale={decimals}
      // In "1,000" the comma is no decimal point.
      allowedDecimalSeparators={['.']}
      allowNegative={false}
      hideControls
      required
      data-autofocus
    />
  );
}

export const JsonField = Textarea.withProps({
  autosize: true,
  minRows: 2,
  maxRows: 12,
  spellCheck: false,
  styles: { input: { fontFamily: 'var(--mantine-font-family-monospace)' } },
});

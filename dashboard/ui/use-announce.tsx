import { Anchor } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useTranslation } from 'react-i18next';
import { useNavigate } from 'react-router';

interface Subject {
  /** Names what went wrong. */
  about: string;
  /** The path of the page that shows it. */
  place: string;
}

const idOf = ({ about, place }: Subject): string => `${about} ${place}`;

export function dismiss(subject: Subject): void {
  notifications.hide(idOf(subject));
}

/** Tells bad news to someone who is looking at something else. The notice leads back, and stays until it is closed. */
export function useAnnounce(): (subject: Subject, news: string) => void {
  const { t } = useTranslation();
  const navigate = useNavigate();
  return (subject, news) => {
    function goBack(): void {
      dismiss(subject);
      void navigate(subject.place);
    }
    const message = (
      <>
        {news}{' '}
        <Anchor component="button" onClick={goBack}>
          {t('failure.open')}
        </Anchor>
      </>
    );
    const closeButtonProps = { 'aria-label': t('common.close') };
    notifications.show({
      id: idOf(subject),
      title: subject.about,
      message,
      color: 'red',
      autoClose: false,
      closeButtonProps,
    });
  };
}

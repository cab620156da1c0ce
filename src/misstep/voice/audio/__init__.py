"""Sound files to who spoke when. Importing this needs the audio extra, so `misstep.voice` does not."""

from misstep.voice.audio.decoding import channels_in
from misstep.voice.audio.listening import MEDIA_TYPE, digest_of, listen

__all__ = ["MEDIA_TYPE", "channels_in", "digest_of", "listen"]

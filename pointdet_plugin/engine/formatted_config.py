"""A runner has yapf format its unchanged config several times, and again for each checkpoint."""

from mmengine.config import Config


class FormattedOnceConfig(Config):
    @classmethod
    def of(cls, config: Config) -> "FormattedOnceConfig":
        copy = cls.__new__(cls)
        copy.__dict__.update(config.__dict__)
        return copy

    @property
    def pretty_text(self) -> str:
        settings = repr(self.to_dict())
        if self.__dict__.get("_formatted", [None])[0] != settings:
            self.__dict__["_formatted"] = settings, super().pretty_text
        return str(self.__dict__["_formatted"][1])

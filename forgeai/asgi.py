"""The web application, for an ASGI server."""

import os
import warnings

from django.conf import settings
from django.core.asgi import get_asgi_application

from forgeai.api.size_limit import SizeLimit
from forgeai.console.polls.gate import PollGate
from forgeai.monitoring.request_log import RequestLog

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forgeai.settings")
# WhiteNoise hands over files as plain iterators, which Django reads whole. They are small.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

application = RequestLog(PollGate(SizeLimit(get_asgi_application(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE)))

from .scheme import Scheme

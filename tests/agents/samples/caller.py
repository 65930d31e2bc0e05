class Caller:
    def act(self, view):
        return 0

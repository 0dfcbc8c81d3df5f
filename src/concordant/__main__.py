from concordant.cli.launching import launch

if __name__ == "__main__":
    launch()

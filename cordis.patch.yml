- insert:
    - id: council
      name: '@zelystaric/dsh-council'
